run_model = executable('run-model', 'run-model.c', dependencies: vkfilters_internal_dep)
if not have_onnx
  subdir_done()
endif

# The suite `network` holds the tests that run graphs with run-model, without a pipeline.
network_env = test_env
network_env.set('VKF_RUN_MODEL', run_model.full_path())
network_tests = {
  'operators': files('test_bad_files.py', 'test_ncnn.py', 'test_onnx_nodes.py',
    'test_operators.py'),
  'convolutions': files('test_convolutions.py', 'test_graphs.py', 'test_matrices.py'),
}

foreach name, modules : network_tests
  # The long programs start first, or they would run alone at the end.
  test(name, run_pytest, args: modules, env: network_env, depends: [run_model, test_layer],
    suite: 'network', priority: 1, timeout: 900)
endforeach

if can_load_plugin
  test('pytest-models', run_pytest,
    args: files('test_conventions.py', 'test_families.py', 'test_limits.py', 'test_pipelines.py',
      'test_real_weights.py'),
    env: pipeline_env, depends: plugin, suite: 'python', priority: 1, timeout: 900)
endif
