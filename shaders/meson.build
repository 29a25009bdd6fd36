glslc = find_program('glslc')
shaders_include = include_directories('.')

# Without -O: it would inline every format's code before the driver has picked one.
spirv = []
foreach kernel : ['merge', 'remap', 'scale', 'tta']
  spirv += custom_target(kernel + '.spv.inc',
    input: kernel + '.comp',
    output: kernel + '.spv.inc',
    depfile: kernel + '.d',
    command: [glslc, '--target-env=vulkan1.2', '-Werror', '-mfmt=num',
              '-MD', '-MF', '@DEPFILE@', '-o', '@OUTPUT@', '@INPUT@'])
endforeach
