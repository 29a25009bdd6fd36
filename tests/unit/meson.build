# These link the plugin's code, and need neither a device nor any plugin.
unit_env = test_env
unit_env.set('GST_REGISTRY_DISABLE', 'yes')

unit_tests = ['colors', 'fixate', 'folding', 'geometry', 'kernel-selection', 'layouts', 'reorder',
  'tuning', 'weights']
if have_matrices
  unit_tests += 'matrices'
endif

foreach name : unit_tests
  test('unit-' + name,
    executable('unit-' + name, name + '.c', dependencies: [test_common_dep, vkfilters_internal_dep]),
    env: unit_env, suite: 'unit')
endforeach

graph_text = static_library('graph-text', 'graph-text.c',
  dependencies: [gst_check_dep, vkfilters_internal_dep])
foreach name : ['fusion', 'layer-kernels', 'memory-plan']
  test('unit-' + name,
    executable('unit-' + name, name + '.c', link_with: graph_text,
      dependencies: [test_common_dep, vkfilters_internal_dep]),
    env: unit_env, suite: 'unit')
endforeach
