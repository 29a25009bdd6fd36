robustness_deps = [test_common_dep, dependency('gstreamer-allocators-1.0', version: gst_version)]
robustness_support = static_library('robustness',
  'compare.c', 'disguise.c', 'stream.c', 'traffic.c',
  dependencies: robustness_deps)

# 'steers' links to the test layer. 'played' runs a second time, on a played discrete GPU.
robustness_programs = {
  'big-frames': ['steers'],
  'buffers': ['played'],
  'concurrency': ['played'],
  'devices': ['steers'],
  'faults': ['steers'],
  'imports': ['steers'],
  'limits': ['steers'],
  'merge-faults': [],
  'played': ['steers'],
  'producers': [],
  'residency': ['steers'],
}

played_env = test_env
foreach variable, value : test_layer_variables + {'VKF_TEST_DEVICE': 'discrete+non-coherent'}
  played_env.set(variable, value)
endforeach

foreach name, traits : robustness_programs
  # $ORIGIN finds the layer beside a program that was copied to another machine.
  program = executable('robustness-' + name, name + '.c',
    link_with: robustness_support,
    dependencies: robustness_deps + ('steers' in traits ? [test_layer_dep] : []),
    build_rpath: '$ORIGIN')
  test(name, program, env: test_env, depends: plugin, suite: 'robustness', timeout: 600)
  if 'played' in traits
    test(name + '-discrete', program, env: played_env, depends: [plugin, test_layer],
      suite: 'robustness', timeout: 600)
  endif
endforeach

# A stock program cannot load a plugin that was built with a sanitizer.
gst_inspect = find_program('gst-inspect-1.0', required: false)
if gst_inspect.found() and get_option('b_sanitize') == 'none'
  driverless_env = test_env
  driverless_env.set('VK_DRIVER_FILES', '/nonexistent.json')
  driverless_env.set('VK_ICD_FILENAMES', '/nonexistent.json')
  foreach element : ['vkscale', 'vkborderfill', 'vktta', 'vkttamerge']
    test('inspect-' + element + '-without-driver', gst_inspect, args: element,
      env: driverless_env, depends: plugin, suite: 'robustness', timeout: 120)
  endforeach
endif
