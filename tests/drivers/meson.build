# These tests run only if VKF_TEST_MESA names the folder that tests/scripts/fetch-mesa fills.
libdrm_dep = dependency('libdrm', required: false)
if not (libdrm_dep.found() and have_onnx and have_matrices and can_load_plugin)
  subdir_done()
endif

i915_shim = shared_module('i915-shim', 'i915-shim.c',
  dependencies: libdrm_dep.partial_dependency(compile_args: true, includes: true))

drivers_env = test_env
drivers_env.set('VKF_RUN_MODEL', run_model.full_path())
drivers_env.set('VKF_TEST_I915_SHIM', i915_shim.full_path())
amd = 'polaris or rdna'
foreach name, selection : {'drivers-amd': amd, 'drivers-others': 'not (' + amd + ')'}
  test(name, run_pytest, args: [files('test_drivers.py'), '-k', selection], env: drivers_env,
    depends: [plugin, run_model, i915_shim], suite: 'drivers', timeout: 900)
endforeach
