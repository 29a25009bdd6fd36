run_model = executable('run-model', 'run-model.c', dependencies: vkfilters_internal_dep)
