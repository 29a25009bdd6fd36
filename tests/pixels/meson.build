pixel_deps = [test_common_dep, dependency('gstreamer-controller-1.0', version: gst_version)]
pixel_jobs = static_library('pixeljobs', 'job.c', 'job-draw.c', 'job-launch.c', 'job-tiles.c',
  'kernels.c', dependencies: pixel_deps)

pixel_programs = {}
foreach name : ['formats', 'packing', 'property', 'scale', 'pictures', 'conversion', 'tensors',
    'merge', 'tta', 'borderfill', 'fields', 'framing', 'roi', 'fast-paths', 'premultiply',
    'separable', 'deinterlace', 'vectors']
  program = executable('pixels-' + name, name + '.c', link_with: pixel_jobs,
    dependencies: pixel_deps)
  pixel_programs += {name: program}
  test(name, program, env: test_env, depends: plugin, suite: 'pixels', timeout: 3600)
endforeach

# A discrete GPU takes other paths: uploads, downloads, flushes, and stores of whole words.
discrete_env = test_env
foreach variable, value : test_layer_variables
  discrete_env.set(variable, value)
endforeach
discrete_env.set('VKF_TEST_DEVICE', 'discrete+non-coherent')

foreach name : ['formats', 'property', 'framing', 'roi', 'fast-paths', 'separable']
  # formats and property have no quick cases, so deferring theirs would leave none for CI.
  program_env = discrete_env
  program_env.set('VKF_TEST_DEFER', name in ['formats', 'property'] ? '0' : '1')
  test(name + '-discrete', pixel_programs[name], env: program_env, depends: [plugin, test_layer],
    suite: 'pixels', timeout: 3600)
endforeach

# Intel's tuning gives bilinear.comp narrower shapes than any other.
intel_env = test_env
intel_env.set('GST_VKF_TUNING', 'intel')
test('fast-paths-intel', pixel_programs['fast-paths'], env: intel_env, depends: plugin,
  suite: 'pixels', timeout: 3600)
