run_pytest = find_program('../scripts/run-pytest')

# The suite `python` holds the tests that load the plugin into Python or into gst-launch-1.0.
# Those programs are not sanitized, so they can load a sanitized plugin only after its runtime.
pipeline_env = test_env
sanitizers = get_option('b_sanitize')
can_load_plugin = sanitizers == 'none' or sanitizers.contains('address')
if sanitizers.contains('address')
  cpu = host_machine.cpu_family()
  asan_runtime = cc.get_id() == 'clang' ? f'libclang_rt.asan-@cpu@.so' : 'libasan.so'
  found = run_command(cc.cmd_array(), '-print-file-name=' + asan_runtime, check: true)
  # ASan looks for the C++ runtime when it starts, and ONNX Runtime throws exceptions.
  pipeline_env.set('LD_PRELOAD', found.stdout().strip(), 'libstdc++.so.6')
  pipeline_env.append('ASAN_OPTIONS', 'detect_leaks=0')
endif

# The files of a group share one process, and so its start-up time and its compiled shaders.
pipeline_tests = {
  'pytest-pixels': files('test_color.py', 'test_deinterlacing.py', 'test_dither.py',
    'test_framing.py', 'test_peers.py', 'test_real_media.py'),
  'pytest-neighbours': files('test_consumers.py', 'test_decoders.py', 'test_neighbours.py',
    'test_orientation.py'),
  'pytest-vision': files('test_any_model.py', 'test_detect.py', 'test_detect_inputs.py'),
  'pytest-manual': files('test_examples.py', 'test_recipes.py', '../interface/test_manual.py'),
}

if can_load_plugin
  foreach name, modules : pipeline_tests
    # The long programs start first, or they would run alone at the end.
    test(name, run_pytest, args: modules, env: pipeline_env, depends: plugin, suite: 'python',
      priority: 1, timeout: 900)
  endforeach
endif
