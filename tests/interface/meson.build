list_interface = executable('list-interface', 'list-interface.c',
  dependencies: [gst_video_dep, gst_check_dep])
compare_interface = find_program('compare')

test('listing', compare_interface, args: list_interface,
  env: test_env, depends: plugin, suite: 'interface')
# A copy, because run_target adds to it.
update_env = test_env
run_target('update-interface', command: [compare_interface, list_interface, '--update'],
  env: update_env, depends: plugin)

# A sanitized plugin cannot be loaded into the stock gst-launch-1.0.
manual_python = import('python').find_installation(modules: 'pytest', required: false)
if manual_python.found() and get_option('b_sanitize') == 'none'
  test('manual', manual_python,
    args: ['-m', 'pytest', '-q', '-p', 'no:cacheprovider', files('test_manual.py')],
    env: test_env, depends: plugin, suite: ['interface', 'python', 'long'], priority: 1,
    timeout: 300)
endif
