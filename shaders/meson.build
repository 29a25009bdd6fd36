# Compiles the shaders to SPIR-V, as array initialisers for the C files. If the system's glslc
# lacks cooperative matrices, tests/scripts/fetch-shaderc installs a newer one in build-shaderc.
fetched = meson.project_source_root() / 'build-shaderc'
if (get_option('matrices').allowed() and get_option('glslc') == 'glslc' and
    import('fs').is_file(fetched / 'bin' / 'glslc'))
  glslc = find_program(fetched / 'bin' / 'glslc')
  vulkan_dep = declare_dependency(dependencies: vulkan_dep,
    compile_args: get_option('vulkan-headers') == '' ? ['-I' + fetched / 'vulkan-headers'] : [])
else
  glslc = find_program(get_option('glslc'))
endif
shaders_include = include_directories('lib')
glslc_command = [glslc, '--target-env=vulkan1.2', '-Werror',
  '-I', meson.current_source_dir() / 'lib']

# Each kernel has its shader in FOLDER/NAME.comp here, and its host code in gst/kernels.
kernels = [
  'image/bilinear',
  'image/computed-weights',
  'image/deinterlace',
  'image/gather',
  'image/merge',
  'image/separable',
  'image/spread',
  'image/tta',
  'nn/across-channels',
  'nn/conv-depthwise',
  'nn/conv-direct',
  'nn/conv-winograd',
  'nn/elementwise',
  'nn/grid-sample',
  'nn/lookup',
  'nn/matmul-direct',
  'nn/move-flag',
  'nn/permute',
  'nn/ranking',
  'nn/resample',
]

tools_support_matrices = (
  run_command(glslc_command, '-o', '-', '-S', files('nn/pack.comp'),
    check: false).returncode() == 0 and
  cc.has_header_symbol('vulkan/vulkan.h', 'VK_KHR_cooperative_matrix', dependencies: vulkan_dep))
have_matrices = get_option('matrices').require(tools_support_matrices,
  error_message: 'glslc or the Vulkan headers lack VK_KHR_cooperative_matrix').allowed()
if have_matrices
  kernels += ['nn/conv-coopmat', 'nn/conv-im2col-coopmat', 'nn/conv-winograd-coopmat',
    'nn/matmul-coopmat', 'nn/pack']
elif get_option('matrices').auto()
  warning('The network\'s fast kernels are left out: glslc or the Vulkan headers lack ' +
    'VK_KHR_cooperative_matrix. On Debian 12, run tests/scripts/fetch-shaderc and reconfigure. ' +
    'See docs/install.md.')
endif

# glslc runs without -O, which would inline the code for all formats before specialisation.
spirv = []
foreach kernel : kernels
  builds = {'': []}
  if kernel == 'nn/conv-coopmat'
    builds += {'-float32-results': ['-DFLOAT32_RESULTS']}
  endif
  if kernel == 'nn/conv-winograd'
    builds += {'-float16': ['-DHAS_FLOAT16']}
  endif
  if kernel in ['image/gather', 'image/bilinear', 'image/separable']
    builds += {'-premultiply': ['-DPREMULTIPLY']}
  endif
  foreach suffix, defines : builds
    spirv += custom_target(
      input: kernel + '.comp',
      output: '@BASENAME@' + suffix + '.spv.inc',
      depfile: '@BASENAME@' + suffix + '.d',
      command: [glslc_command, defines, '-mfmt=num', '-MD', '-MF', '@DEPFILE@', '-o', '@OUTPUT@',
        '@INPUT@'])
  endforeach
endforeach
