configure_file(output: 'config.h', configuration: {
  'PACKAGE': '"@0@"'.format(meson.project_name()),
  'VERSION': '"@0@"'.format(meson.project_version()),
  'GST_PACKAGE_NAME': '"@0@"'.format(get_option('package-name')),
  'GST_PACKAGE_ORIGIN': '"@0@"'.format(get_option('package-origin')),
})

sources = files(
  'caps/caps.c',
  'caps/fixate.c',
  'caps/size.c',
  'color/conversion.c',
  'elements/assembly.c',
  'elements/metas.c',
  'elements/settings.c',
  'elements/tile-meta.c',
  'elements/transform-caps.c',
  'elements/transform-frames.c',
  'elements/transform-pools.c',
  'elements/transform.c',
  'elements/vkborderfill.c',
  'elements/vkscale.c',
  'elements/vktta.c',
  'elements/vkttamerge.c',
  'exec/step.c',
  'format/format.c',
  'format/info.c',
  'format/tensor-caps.c',
  'gpu/adapter.c',
  'gpu/bindings.c',
  'gpu/block.c',
  'gpu/check.c',
  'gpu/client.c',
  'gpu/device.c',
  'gpu/job.c',
  'gpu/pipeline.c',
  'gpu/queue.c',
  'gpu/scheduler.c',
  'memory/allocator.c',
  'memory/copy.c',
  'memory/input.c',
  'memory/pool.c',
  'plan/border.c',
  'plan/filter.c',
  'plan/geometry.c',
  'plan/padding.c',
  'plan/pass.c',
  'plan/scale.c',
  'plan/taps.c',
  'plan/tiling.c',
  'plan/tta.c',
  'plan/workgroup.c',
)

plugin_includes = [include_directories('.'), shaders_include]
plugin_deps = [gst_dep, gst_base_dep, gst_video_dep, vulkan_dep, math_dep]

internal = static_library('vkfilters-internal', sources, spirv,
  include_directories: plugin_includes,
  dependencies: plugin_deps,
  gnu_symbol_visibility: 'hidden',
  pic: true)
vkfilters_internal_dep = declare_dependency(
  link_with: internal,
  include_directories: plugin_includes,
  dependencies: plugin_deps)

plugin = library('gstvkfilters', 'plugin.c',
  link_whole: internal,
  include_directories: plugin_includes,
  dependencies: plugin_deps,
  gnu_symbol_visibility: 'hidden',
  install: true,
  install_dir: get_option('libdir') / 'gstreamer-1.0')
