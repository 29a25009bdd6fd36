sources += files(
  'files.c',
  'load.c',
  'ncnn-expression.c',
  'ncnn-layer.c',
  'ncnn-shapes.c',
  'ncnn-translate.c',
  'ncnn.c',
  'pickle.c',
  'pytorch.c',
  'state-dict.c',
)
sources += files(is_windows ? 'file-system-win32.c' : 'file-system-posix.c')
subdir('arch')

if have_onnx
  sources += [files('onnx.c'), custom_target(
    input: 'onnx.proto',
    output: ['onnx.pb-c.c', 'onnx.pb-c.h'],
    command: [protoc, '--c_out=@OUTDIR@', '-I', meson.current_source_dir(), 'onnx.proto'])]
  plugin_deps += protobuf_dep
endif
if archive_dep.found()
  sources += files('zip.c')
  plugin_deps += archive_dep
endif
if json_dep.found()
  sources += files('safetensors.c')
  plugin_deps += json_dep
endif
