interop_cases = static_library('interop', 'memory.c', 'negotiation.c', 'pictures.c', 'streams.c',
  dependencies: [test_common_dep, test_layer_dep])

interop_programs = {}
if have_gl
  interop_programs += {'gl': [['gl.c'], gl_deps]}
endif
if dmabuf_dep.found()
  interop_programs += {'dmabuf': [['dmabuf.c', 'dmabuf-upload.c'], dmabuf_dep]}
endif
if gst_vulkan_dep.found()
  interop_programs += {'vulkan-image': [['vulkan-image.c', 'vulkan-frames.c'], gst_vulkan_dep]}
endif
if have_cuda
  interop_programs += {'cuda': [['cuda.c'], cuda_deps]}
endif

foreach name, parts : interop_programs
  # The plugin must find the poll () of dmabuf.c.
  program = executable('interop-' + name, parts[0], link_with: interop_cases,
    dependencies: [test_common_dep, test_layer_dep, parts[1]],
    export_dynamic: true, build_rpath: '$ORIGIN')
  if name != 'cuda' or get_option('nvidia-tests')
    test(name, program, env: test_env, depends: plugin, priority: 1, suite: 'interop',
      timeout: 1800)
  else
    driverless_env = test_env
    driverless_env.set('GST_CHECKS', 'test_no_driver,test_not_offered_without_sharing')
    test('cuda-without-gpu', program, env: driverless_env, depends: plugin, suite: 'interop')
  endif
endforeach

if gst_vulkan_dep.found() and find_program('Xvfb', required: false).found()
  test('vulkan-sink', executable('interop-vulkan-sink', 'vulkan-sink.c', dependencies: test_common_dep),
    env: test_env, depends: plugin, suite: 'interop', timeout: 300)
endif

test('vulkan-upload',
  executable('interop-vulkan-upload', 'vulkan-upload.c', dependencies: test_common_dep),
  env: test_env, depends: plugin, suite: 'interop', timeout: 300)
