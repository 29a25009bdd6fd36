libdrm_dep = dependency('libdrm', required: false)
if not (libdrm_dep.found() and can_load_plugin)
  subdir_done()
endif

libdrm_headers = libdrm_dep.partial_dependency(compile_args: true, includes: true)
i915_shim = shared_module('i915-shim', 'i915-shim.c', dependencies: libdrm_headers)
prime_shim = shared_module('prime-shim', 'prime-shim.c', dependencies: libdrm_headers)

# These tests need DRM format modifiers in caps, and the system's own Mesa with its drm-shim.
amdgpu_shim = libdrm_dep.get_variable('libdir') / 'libamdgpu_noop_drm_shim.so'
if dmabuf_dep.found() and gst_dep.version().version_compare('>= 1.24') and fs.exists(amdgpu_shim)
  program = executable('drivers-dmabuf', 'dmabuf.c', dependencies: [test_common_dep, dmabuf_dep])
  foreach name, device : {
    'renoir': ['radeon', amdgpu_shim, 'AMDGPU_GPU_ID', 'renoir'],
    'rdna2': ['radeon', amdgpu_shim, 'AMDGPU_GPU_ID', 'navi21'],
    'rdna3': ['radeon', amdgpu_shim, 'AMDGPU_GPU_ID', 'navi31'],
    'iris-xe': ['intel', i915_shim.full_path(), 'VKF_TEST_I915', '9a49,16,0'],
    'a770': ['intel', i915_shim.full_path(), 'VKF_TEST_I915', '56a0,16,1'],
  }
    device_env = test_env
    device_env.set('VK_LOADER_DRIVERS_SELECT', device[0] + '_icd*')
    device_env.set('LD_PRELOAD', prime_shim.full_path(), device[1])
    device_env.set(device[2], device[3])
    test('dmabuf-' + name, program, env: device_env, depends: [plugin, prime_shim, i915_shim],
      suite: 'interop', timeout: 300)
  endforeach
endif

# These tests run only if VKF_TEST_MESA names the folder that tests/scripts/fetch-mesa fills.
if not (have_onnx and have_matrices)
  subdir_done()
endif

drivers_env = test_env
drivers_env.set('VKF_RUN_MODEL', run_model.full_path())
drivers_env.set('VKF_TEST_I915_SHIM', i915_shim.full_path())
amd = 'polaris or rdna'
foreach name, selection : {'drivers-amd': amd, 'drivers-others': 'not (' + amd + ')'}
  test(name, run_pytest, args: [files('test_drivers.py'), '-k', selection], env: drivers_env,
    depends: [plugin, run_model, i915_shim], suite: 'drivers', timeout: 900)
endforeach
