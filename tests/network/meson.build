run_model = executable('run-model', 'run-model.c', dependencies: vkfilters_internal_dep)
if not have_onnx
  subdir_done()
endif

# The suite `network` holds the tests that run graphs with run-model, without a pipeline.
network_env = test_env
network_env.set('VKF_RUN_MODEL', run_model.full_path())
network_tests = {
  'operators': files('test_bad_files.py', 'test_indices.py', 'test_ncnn.py',
    'test_ncnn_vision_layers.py', 'test_onnx_nodes.py', 'test_operators.py', 'test_outputs.py',
    'test_pixel_mask.py'),
  'convolutions': files('test_convolutions.py', 'test_graphs.py', 'test_matrices.py',
    'test_transformer_operators.py', 'test_vision_models.py'),
  'fast-kernels': files('test_fast_kernels.py'),
}
reads_all_weights = archive_dep.found() and json_dep.found()
if reads_all_weights
  network_tests += {'weight-files': files('test_architectures.py', 'test_weight_files.py')}
endif

foreach name, modules : network_tests
  # The long programs start first, or they would run alone at the end.
  test(name, run_pytest, args: modules, env: network_env, depends: [run_model, test_layer],
    suite: 'network', priority: 1, timeout: 900)
endforeach

if can_load_plugin
  models_env = pipeline_env
  models_env.set('VKF_RUN_MODEL', run_model.full_path())
  test('pytest-models', run_pytest,
    args: files('test_conventions.py', 'test_families.py', 'test_limits.py', 'test_pipelines.py',
      'test_real_weights.py') + (reads_all_weights ? files('test_architecture_pipelines.py') : []),
    env: models_env, depends: [plugin, run_model], suite: 'python', priority: 1, timeout: 900)
endif
