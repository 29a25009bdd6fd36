# `run` links these with libFuzzer. Here they are only compiled, so that they cannot rot unseen.
static_library('fuzz-targets',
  'architecture.c', 'graph-checks.c', 'ncnn-model.c', 'onnx-model.c', 'pytorch-model.c',
  'safetensors-model.c', 'structure.c', 'tensor-caps.c', 'tile-meta.c',
  dependencies: vkfilters_internal_dep)
