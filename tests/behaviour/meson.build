behaviour_deps = [test_common_dep, gst_base_dep,
  dependency('gstreamer-controller-1.0', version: gst_version)]
if analytics_dep.found()
  behaviour_deps += declare_dependency(dependencies: analytics_dep, compile_args: '-DHAVE_ANALYTICS')
endif
negotiation_table = static_library('negotiation-table', 'negotiation-table.c',
  dependencies: behaviour_deps)

foreach name : ['allocation', 'changes', 'color-tags', 'command-cache', 'deinterlacing', 'detect',
    'fixation', 'interlacing', 'mapping-back', 'metas', 'negotiation', 'network', 'peer-elements',
    'qos', 'refusals', 'regions', 'tensor-caps', 'tile-stream', 'upscale', 'upscale-tiles',
    'video-direction']
  test(name,
    executable(name, name + '.c', link_with: negotiation_table, dependencies: behaviour_deps),
    env: test_env, depends: plugin, suite: 'behaviour', timeout: 900)
endforeach
