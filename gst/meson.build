configure_file(output: 'config.h', configuration: {
  'PACKAGE': '"@0@"'.format(meson.project_name()),
  'VERSION': '"@0@"'.format(meson.project_version()),
  'GST_PACKAGE_NAME': '"@0@"'.format(get_option('package-name')),
  'GST_PACKAGE_ORIGIN': '"@0@"'.format(get_option('package-origin')),
  'PLUGIN_FOLDER': '"@0@"'.format(get_option('prefix') / get_option('libdir') / 'gstreamer-1.0'),
  'HAVE_ANALYTICS': analytics_dep.found(),
  'HAVE_CUDA': have_cuda,
  'HAVE_DMABUF': dmabuf_dep.found(),
  'HAVE_GL': have_gl,
  'HAVE_LIBAVFORMAT': have_libavformat,
  'HAVE_LIBVIPS': vips_dep.found(),
  'HAVE_MATRICES': have_matrices,
  'HAVE_ONNX': have_onnx,
  'HAVE_PYTORCH_ZIP': archive_dep.found(),
  'HAVE_SAFETENSORS': json_dep.found(),
  'HAVE_VULKAN_MEMORY': gst_vulkan_dep.found(),
})

sources = files(
  'base/allocation.c',
  'base/consumer.c',
  'base/element.c',
  'base/fitting.c',
  'base/image-filter-caps.c',
  'base/image-filter-config.c',
  'base/image-filter.c',
  'base/inference-filter.c',
  'base/memory-caps.c',
  'base/output-queue.c',
  'base/peers.c',
  'base/properties.c',
  'base/property-store.c',
  'base/refusal.c',
  'base/startup-qos.c',
  'caps/color-tags.c',
  'caps/fixate-field.c',
  'caps/fixate.c',
  'caps/interlacing.c',
  'caps/size.c',
  'caps/transform.c',
  'color/constant.c',
  'color/conversion.c',
  'color/dither.c',
  'color/linear-light.c',
  'color/matrix.c',
  'color/tensor-values.c',
  'debug.c',
  'elements/ttamerge/reorder.c',
  'elements/ttamerge/state.c',
  'elements/vkborderfill.c',
  'elements/vknetwork.c',
  'elements/vkroi.c',
  'elements/vkscale.c',
  'elements/vktta.c',
  'elements/vkttamerge.c',
  'elements/vkupscale.c',
  'error.c',
  'format/color-space.c',
  'format/field.c',
  'format/format.c',
  'format/info.c',
  'format/parse.c',
  'format/tensor-caps.c',
  'format/video-formats.c',
  'gpu/buffer.c',
  'gpu/check.c',
  'gpu/compiler.c',
  'gpu/cooperative-matrix.c',
  'gpu/device-context.c',
  'gpu/device.c',
  'gpu/dispatch-list.c',
  'gpu/external-support.c',
  'gpu/external.c',
  'gpu/fork.c',
  'gpu/host-import.c',
  'gpu/job.c',
  'gpu/mirrored-buffer.c',
  'gpu/physical-device.c',
  'gpu/pipeline-statistics.c',
  'gpu/pipeline.c',
  'gpu/region-copy.c',
  'gpu/scheduler.c',
  'gpu/submission.c',
  'gpu/tuning.c',
  'infer/inference.c',
  'infer/overflow.c',
  'infer/range-check.c',
  'infer/session.c',
  'infer/upscale-renderer.c',
  'infer/upscaler.c',
  'interop/backends.c',
  'interop/importer.c',
  'interop/output-pool.c',
  'interop/shared-buffer.c',
  'interop/support.c',
  'kernels/image/dispatch.c',
  'kernels/image/separable-layout.c',
  'kernels/image/tables.c',
  'kernels/image/tap-blocks.c',
  'kernels/nn/conv.c',
  'kernels/nn/selection.c',
  'kernels/nn/winograd.c',
  'memory/allocator.c',
  'memory/planes.c',
  'memory/pool.c',
  'memory/reader.c',
  'memory/upload-pool.c',
  'meta/geometry-meta.c',
  'meta/orientation-tag.c',
  'meta/regions-meta.c',
  'meta/tile-meta.c',
  'meta/tile-navigation.c',
  'meta/timestamps.c',
  'meta/transform.c',
  'nn/adapters.c',
  'nn/compiled-graph.c',
  'nn/deduplicate.c',
  'nn/fuse.c',
  'nn/graph.c',
  'nn/indexing.c',
  'nn/layout.c',
  'nn/lower.c',
  'nn/lowering.c',
  'nn/memory-plan.c',
  'nn/model.c',
  'nn/precision.c',
  'nn/value.c',
  'plan/border.c',
  'plan/filter.c',
  'plan/geometry.c',
  'plan/orientation.c',
  'plan/pass.c',
  'plan/scale.c',
  'plan/taps.c',
  'plan/tiling.c',
  'plan/tta.c',
  'plan/upscale.c',
  'render/frame-accumulator.c',
  'render/image-renderer.c',
  'render/interlaced-input.c',
  'render/kernel-selection.c',
  'render/region-renderer.c',
  'render/repaint.c',
  'render/tile-splitter.c',
)
foreach kernel : kernels
  sources += files('kernels' / kernel + '.c')
endforeach

plugin_includes = [include_directories('.'), shaders_include]
plugin_deps = [glib_dep, gst_dep, gst_base_dep, gst_video_dep, vulkan_dep, threads_dep, math_dep]
if analytics_dep.found()
  plugin_deps += analytics_dep
endif
subdir('nn/import')
subdir('nn/ops')

if have_cuda
  sources += files('interop/cuda/driver.c', 'interop/cuda/backend.c', 'interop/cuda/memory.c',
    'interop/cuda/upstream-pool.c')
  plugin_deps += cuda_deps
endif
if have_gl
  sources += files('interop/gl/context.c', 'interop/gl/backend.c', 'interop/gl/readback.c')
  plugin_deps += gl_deps
endif
if dmabuf_dep.found()
  sources += files('interop/dmabuf/caps.c', 'interop/dmabuf/backend.c', 'interop/dmabuf/fences.c',
    'gpu/image.c', 'interop/dmabuf/planes.c', 'interop/dmabuf/tiled-output.c')
  plugin_deps += dmabuf_dep
endif
if gst_vulkan_dep.found()
  sources += files('interop/vulkan/backend.c', 'interop/vulkan/context.c', 'interop/vulkan/copy.c')
  plugin_deps += gst_vulkan_dep
endif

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
