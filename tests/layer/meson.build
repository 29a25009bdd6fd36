# nodelete keeps the counts when the loader closes the library with the last instance.
test_layer = shared_library('VkLayer_vkf_test',
  'dmabuf-device.c', 'dmabuf-driver.c', 'enable.c', 'entry.c', 'faults.c', 'memory.c', 'objects.c',
  'simulated-device.c', 'queue.c',
  dependencies: [
    dependency('glib-2.0', version: '>= 2.72'),
    dependency('threads'),
    cc.find_library('dl', required: false),
    vulkan_dep.partial_dependency(compile_args: true, includes: true),
  ],
  gnu_symbol_visibility: 'hidden',
  link_depends: fs.copyfile('VkLayer_vkf_test.json'),
  link_args: '-Wl,-z,nodelete',
  override_options: ['b_lundef=false'])

test_layer_dep = declare_dependency(link_with: test_layer, include_directories: '.',
  dependencies: vulkan_dep.partial_dependency(compile_args: true, includes: true))

stock_layers = (vulkan_dep.get_variable('prefix', default_value: '/usr')
  / 'share/vulkan/explicit_layer.d')

# The environment that runs any program on the layer, with VKF_TEST_DEVICE to choose the device.
# The layer comes last, so that validation sees the simulated device.
test_layer_variables = {
  'VK_LAYER_PATH': stock_layers + ':' + meson.current_build_dir(),
  'VK_INSTANCE_LAYERS': 'VK_LAYER_KHRONOS_validation:VK_LAYER_VKF_test',
  'VKF_TEST_EXTRA_LAYER': 'VK_LAYER_VKF_test',
}

test('layer', executable('layer-selftest', 'selftest.c',
    dependencies: [test_common_dep, test_layer_dep], build_rpath: '$ORIGIN'),
  env: test_env, suite: 'layer')
