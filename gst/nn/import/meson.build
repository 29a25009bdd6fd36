sources += files(
  'files.c',
  'load.c',
  'ncnn-layer.c',
  'ncnn-translate.c',
  'ncnn.c',
)
subdir('arch')

if have_onnx
  sources += [files('onnx.c'), custom_target(
    input: 'onnx.proto',
    output: ['onnx.pb-c.c', 'onnx.pb-c.h'],
    command: [protoc, '--c_out=@OUTDIR@', '-I', meson.current_source_dir(), 'onnx.proto'])]
  plugin_deps += protobuf_dep
endif
