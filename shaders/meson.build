glslc = find_program('glslc')
shaders_include = include_directories('lib')

# A kernel is FOLDER/NAME.comp here, and NAME.c in gst/exec.
kernels = [
  'image/merge',
  'image/remap',
  'image/scale',
  'image/tta',
]

# Without -O: it would inline every format's code before the driver has picked one.
spirv = []
foreach kernel : kernels
  spirv += custom_target(
    input: kernel + '.comp',
    output: '@BASENAME@.spv.inc',
    depfile: '@BASENAME@.d',
    command: [glslc, '--target-env=vulkan1.2', '-Werror', '-mfmt=num',
              '-I', meson.current_source_dir() / 'lib',
              '-MD', '-MF', '@DEPFILE@', '-o', '@OUTPUT@', '@INPUT@'])
endforeach
