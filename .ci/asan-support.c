/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Keeps the libraries' one-time allocations out of LeakSanitizer's reports.
 *
 * Suppressions cannot do that: GLib has no frame pointers, so its stacks all end at g_malloc, and
 * unwinding them the slow way makes a shader compiler crawl. With --wrap=main, the linker takes
 * this file from its archive for programs only. */

#include <sanitizer/lsan_interface.h>

int __real_main (int argc, char **argv);
int __wrap_main (int argc, char **argv);
int dlclose (void *library);

/* GLib abandons the quark table that its constructor made, once that is full. */
__attribute__ ((used, section (".preinit_array"))) static void (*before_constructors) (
    void) = __lsan_disable;

int
__wrap_main (int argc, char **argv)
{
  __lsan_enable ();
  return __real_main (argc, argv);
}

/* What a Vulkan driver keeps in its globals would look lost once it is unloaded. */
int
dlclose (void *library)
{
  return 0;
}

/* The validation layer, lavapipe and x265 have leaks of their own. `operator new` matches the
 * validation layer, which is C++. That layer still reports any Vulkan object that the plugin does
 * not destroy. */
const char *
__lsan_default_suppressions (void)
{
  return "leak:operator new\nleak:libvulkan_lvp.so\nleak:libx265.so\n";
}
