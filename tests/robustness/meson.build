robustness_deps = [test_common_dep, dependency('gstreamer-allocators-1.0', version: gst_version)]
robustness_support = static_library('robustness',
  'buffer-variant.c', 'compare.c', 'transfers.c',
  dependencies: robustness_deps)

# 'steers' links to the test layer. 'simulated' runs a second time, on a simulated discrete GPU.
robustness_programs = {
  'big-frames': ['steers'],
  'buffers': ['simulated'],
  'concurrency': ['simulated'],
  'devices': ['steers'],
  'even-size': ['simulated'],
  'faults': ['steers'],
  'heavy-models': ['steers'],
  'imports': ['steers'],
  'lifetime': ['steers'],
  'limits': ['steers'],
  'merge-faults': [],
  'simulated': ['steers'],
  'producers': [],
  'residency': ['steers'],
  'stalls': ['steers'],
}

simulated_env = test_env
foreach variable, value : test_layer_variables + {'VKF_TEST_DEVICE': 'discrete+non-coherent'}
  simulated_env.set(variable, value)
endforeach

foreach name, traits : robustness_programs
  # $ORIGIN finds the layer beside a program that was copied to another machine.
  program = executable('robustness-' + name, name + '.c',
    link_with: robustness_support,
    dependencies: robustness_deps + ('steers' in traits ? [test_layer_dep] : []),
    build_rpath: '$ORIGIN')
  test(name, program, env: test_env, depends: plugin, suite: 'robustness', timeout: 1800)
  if 'simulated' in traits
    # Races differ too much between the devices to leave any of them to the set full.
    discrete_env = simulated_env
    discrete_env.set('VKF_TEST_DEFER', name == 'concurrency' ? '0' : '1')
    test(name + '-discrete', program, env: discrete_env, depends: [plugin, test_layer],
      suite: 'robustness', timeout: 1800)
  endif
endforeach

step_shader = custom_target(input: 'step.comp', output: 'step.spv.inc',
  command: [glslc, '--target-env=vulkan1.2', '-Werror', '-mfmt=num', '-o', '@OUTPUT@', '@INPUT@'])
program = executable('robustness-program', 'program.c', step_shader,
  dependencies: [test_common_dep, vkfilters_internal_dep])
test('program', program, env: test_env, suite: 'robustness')
test('program-discrete', program, env: simulated_env, depends: test_layer, suite: 'robustness')

# A stock program cannot load a plugin that was built with a sanitizer.
gst_inspect = find_program('gst-inspect-1.0', required: false)
if gst_inspect.found() and get_option('b_sanitize') == 'none'
  driverless_env = test_env
  driverless_env.set('VK_DRIVER_FILES', '/nonexistent.json')
  driverless_env.set('VK_ICD_FILENAMES', '/nonexistent.json')
  foreach element : ['vkscale', 'vkborderfill', 'vktta', 'vkttamerge', 'vknetwork', 'vkupscale',
      'vkroi', 'vkdetect']
    test('inspect-' + element + '-without-driver', gst_inspect, args: element,
      env: driverless_env, depends: plugin, suite: 'robustness', timeout: 120)
  endforeach
endif
