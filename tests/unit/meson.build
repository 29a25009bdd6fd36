# These link the plugin's code, and need neither a device nor any plugin.
unit_env = test_env
unit_env.set('GST_REGISTRY_DISABLE', 'yes')

foreach name : ['colors', 'fixate', 'geometry', 'layouts', 'reorder', 'weights']
  test('unit-' + name,
    executable('unit-' + name, name + '.c', dependencies: [test_common_dep, vkfilters_internal_dep]),
    env: unit_env, suite: 'unit')
endforeach
