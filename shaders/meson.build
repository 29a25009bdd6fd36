glslc = find_program('glslc')
shaders_include = include_directories('lib')

# Without -O: it would inline every format's code before the driver has picked one.
spirv = []
foreach kernel : ['merge', 'remap', 'scale', 'tta']
  spirv += custom_target(kernel + '.spv.inc',
    input: 'image' / kernel + '.comp',
    output: kernel + '.spv.inc',
    depfile: kernel + '.d',
    command: [glslc, '--target-env=vulkan1.2', '-Werror', '-mfmt=num',
              '-I', meson.current_source_dir() / 'lib',
              '-MD', '-MF', '@DEPFILE@', '-o', '@OUTPUT@', '@INPUT@'])
endforeach
