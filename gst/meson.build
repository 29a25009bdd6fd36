configure_file(output: 'config.h', configuration: {
  'PACKAGE': '"@0@"'.format(meson.project_name()),
  'VERSION': '"@0@"'.format(meson.project_version()),
  'GST_PACKAGE_NAME': '"@0@"'.format(get_option('package-name')),
  'GST_PACKAGE_ORIGIN': '"@0@"'.format(get_option('package-origin')),
})

sources = files(
  'elements/assembly.c',
  'elements/metas.c',
  'elements/settings.c',
  'elements/step.c',
  'elements/tile-meta.c',
  'elements/transform-caps.c',
  'elements/transform-frames.c',
  'elements/transform-pools.c',
  'elements/transform.c',
  'elements/vkborderfill.c',
  'elements/vkscale.c',
  'elements/vktta.c',
  'elements/vkttamerge.c',
  'frame/caps.c',
  'frame/color.c',
  'frame/fixate.c',
  'frame/format.c',
  'frame/info.c',
  'frame/size.c',
  'frame/tensor-caps.c',
  'gpu/adapter.c',
  'gpu/bindings.c',
  'gpu/block.c',
  'gpu/check.c',
  'gpu/copy.c',
  'gpu/device.c',
  'gpu/input.c',
  'gpu/job.c',
  'gpu/lane.c',
  'gpu/memory.c',
  'gpu/pipeline.c',
  'gpu/pool.c',
  'gpu/queue.c',
  'gpu/stream.c',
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
