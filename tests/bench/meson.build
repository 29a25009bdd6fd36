in_set = find_program('../scripts/in-set')
copy_shader = custom_target(input: 'copy.comp', output: 'copy.spv.h',
  command: [find_program('glslc'), '--target-env=vulkan1.2', '-O', '-mfmt=c', '@INPUT@',
    '-o', '@OUTPUT@'])

bench_deps = [gst_dep, gst_base_dep, gst_video_dep, vulkan_dep, math_dep]
bench_support = static_library('bench-support',
  'allocations.c', 'gpu.c', 'loop.c', 'plugin-log.c', 'report.c', 'rig.c', 'usage.c', 'util.c',
  dependencies: bench_deps)

bench = executable('vkfilters-bench',
  'bench.c', 'child.c', 'copy-timer.c', 'costs.c', 'jobs.c', 'kernels.c', 'measure.c', 'picture.c',
  'startup.c', 'stream.c', 'transfers.c', copy_shader,
  link_with: bench_support, dependencies: bench_deps)
bench_network = executable('vkfilters-bench-network', 'network.c', 'program.c',
  link_with: bench_support, dependencies: [bench_deps, dependency('gio-2.0')])
bench_vision = executable('vkfilters-bench-vision', 'program.c', 'vision.c',
  link_with: bench_support, dependencies: [bench_deps, dependency('gio-2.0')])
executable('vkfilters-bench-neighbours', 'foreign.c', 'neighbours.c',
  include_directories: plugin_includes, link_with: bench_support,
  dependencies: [bench_deps, have_cuda ? cuda_deps : [], have_gl ? gl_deps : [], gst_vulkan_dep])
soak = executable('vkfilters-soak', 'soak.c', 'tour.c',
  link_with: bench_support, dependencies: bench_deps)

test('bench-smoke', in_set, args: ['full', bench, '--smoke', '--no-peers'],
  env: test_env, depends: plugin, suite: 'bench', timeout: 180)

models = meson.project_source_root() / '.venv' / 'models'
if fs.is_dir(models)
  test('bench-network-smoke', in_set, args: ['long', bench_network, '--smoke', models],
    env: test_env, depends: plugin, suite: 'bench', timeout: 180)
endif

vision_env = test_env
vision_env.set('VKF_TEST_BENCH_VISION', bench_vision.full_path())
test('bench-vision-smoke', in_set,
  args: ['long', find_program('../scripts/run-pytest').full_path(), files('test_vision.py')],
  env: vision_env, depends: [plugin, bench_vision], suite: 'bench', timeout: 180)

# Sanitizers and the validation layer keep memory of their own, so this run is about pixels,
# descriptors and threads.
test('soak', in_set,
  args: ['quick', soak, '--frames=100', '--cycles=10', '--tour=0', '--hold-device', '--slack=1000'],
  env: test_env, depends: plugin, suite: 'bench', timeout: 180)

if get_option('b_sanitize') == 'none'
  unvalidated_env = test_env
  unvalidated_env.set('VK_INSTANCE_LAYERS', '')
  test('soak-tour', in_set,
    args: ['long', soak, '--frames=0', '--cycles=0', '--tour=60', '--slack=8'],
    env: unvalidated_env, depends: plugin, suite: 'bench', timeout: 300)
endif

benchmark('bench', bench, env: {'GST_PLUGIN_PATH': meson.project_build_root() / 'gst'},
  depends: plugin, timeout: 0, verbose: true)
