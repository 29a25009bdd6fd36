gst_check_dep = dependency('gstreamer-check-1.0', version: gst_version,
  required: get_option('tests'))
gst_app_dep = dependency('gstreamer-app-1.0', version: gst_version, required: get_option('tests'))
if not gst_check_dep.found() or not gst_app_dep.found()
  subdir_done()
endif

fs = import('fs')
plugin = get_variable('plugin', [])
test_data_dir = meson.current_source_dir() / 'data'

test_env = environment()
test_env.set('GST_PLUGIN_PATH_1_0', meson.project_build_root() / 'gst')
test_env.set('GST_REGISTRY_1_0', meson.current_build_dir() / 'registry.bin')
test_env.set('VKF_TEST_DATA', test_data_dir)
# For tests that are not C programs; those set both by themselves (common/test-suite.h).
test_env.set('VK_INSTANCE_LAYERS', 'VK_LAYER_KHRONOS_validation')
test_env.set('VK_LAYER_SETTINGS_PATH', test_data_dir / 'vk_layer_settings.txt')
# The validation layer that comes with such a loader takes cooperative matrices for errors.
if vulkan_loader_version.version_compare('< 1.3.255')
  test_env.set('GST_VKF_MATRICES', '0')
endif
# Newer validation layers warn of the settings' spelling, which Debian 12's needs.
test_env.set('VK_LAYER_MESSAGE_ID_FILTER', 'VALIDATION-SETTINGS')

# lavapipe would take longer to optimise a kernel than the tests take to run it.
test_env.set('GALLIVM_PERF', 'nopt')

test_libs = [gst_check_dep, gst_app_dep, gst_video_dep, vulkan_dep, math_dep]
test_includes = include_directories('.')
subdir('reference')
subdir('common')

foreach folder : ['unit', 'layer', 'pixels', 'behaviour', 'robustness', 'interop', 'fuzz',
    'interface', 'python', 'network', 'tools', 'drivers', 'cross', 'bench']
  if fs.exists(folder / 'meson.build')
    subdir(folder)
  endif
endforeach
