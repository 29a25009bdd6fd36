/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Keeps the process's list of open Vulkan devices. An unused device lingers for some seconds before
 * a background thread, the closer, destroys it. fork () and exit () wait while it does so.
 */
#include "device.h"

#ifdef G_OS_UNIX
#include <pthread.h>
#include <stdlib.h>
#endif

#include "fork.h"

#define GST_CAT_DEFAULT vkf_device_debug

#define LINGER_VARIABLE "GST_VKF_LINGER_MS"
#define DEFAULT_LINGER_MS 5000

typedef struct {
  VkInstance instance;
  VkfDevice *device;
  gboolean is_default; /* the device that an index of -1 selects */
  gchar *warning; /* the warning from vkf_physical_device_choose () for index -1, or NULL */
  guint users;
  gint64 closing_time; /* in monotonic time; valid while `users` is 0 */
} Entry;

/* The locks are declared in the order in which they are taken. opening_lock is held while a device
 * is opened or closed, so that no driver has to open one device while it closes another. */
static GMutex opening_lock;
/* The closer thread holds this while it calls into a driver. fork () and exit () wait for it. */
static GMutex closer_lock;
/* This is held only briefly. It guards each Entry, and the five variables declared next. */
static GMutex list_lock;

static GSList *entries;
static guint n_opening; /* the number of threads inside vkf_device_acquire () */
static gboolean has_closer, is_exiting;
static GCond closing_times_changed;

/* The first VkInstance is never destroyed, so that the drivers stay loaded: NVIDIA's driver fails
 * after being reloaded a few dozen times. opening_lock guards this variable. */
static VkInstance first_instance;

static void
device_free (VkfDevice *self)
{
  g_clear_pointer (&self->scheduler, vkf_scheduler_free);
  g_clear_pointer (&self->pipelines, vkf_pipelines_free);
  g_clear_pointer (&self->heap, vkf_heap_free);
  if (self->foreign.owner)
    gst_object_unref (self->foreign.owner);
  else if (self->handle)
    vkDestroyDevice (self->handle, NULL);
  g_free (self);
}

/* Call with opening_lock held. The physical device's VkInstance must outlive the result. Unless
 * `foreign` is given, this creates a VkDevice. */
static VkfDevice *
device_new (const VkfPhysicalDevice *physical, const VkfForeignDevice *foreign, GError **error)
{
  static guint last_serial;
  VkfDevice *self = g_new (VkfDevice, 1);

  *self = (VkfDevice){ ++last_serial, *physical, vkf_tuning_choose (&physical->identity) };
  GST_INFO ("tuning: %s", self->tuning->name);
  if (foreign) {
    self->foreign = *foreign;
    self->handle = foreign->device;
    gst_object_ref (foreign->owner);
  }
  if (foreign || vkf_physical_device_create_device (&self->physical, &self->handle, error))
    self->heap = vkf_heap_new (&self->physical, self->handle, error);
  if (self->heap)
    self->pipelines = vkf_pipelines_new (&self->physical, self->handle, error);
  if (self->pipelines)
    self->scheduler =
        vkf_scheduler_new (&self->physical, self->handle, foreign ? &self->foreign : NULL, error);
  if (!self->scheduler)
    g_clear_pointer (&self, device_free);
  return self;
}

/* Call with opening_lock held. */
static void
entry_free (Entry *entry)
{
  if (entry->device)
    GST_INFO ("closing %s", vkf_device_get_name (entry->device));
  g_clear_pointer (&entry->device, device_free);
  if (entry->instance && entry->instance != first_instance)
    vkDestroyInstance (entry->instance, NULL);
  g_free (entry->warning);
  g_free (entry);
}

/* Returns the unused entry with the earliest closing time, or NULL. Call with list_lock held. */
static Entry *
find_next_to_close (void)
{
  Entry *next = NULL;

  for (GSList *item = entries; item; item = item->next) {
    Entry *entry = item->data;

    if (entry->users == 0 && (!next || entry->closing_time < next->closing_time))
      next = entry;
  }
  return next;
}

static void
close_expired_device (void)
{
  Entry *entry;

  g_mutex_lock (&opening_lock);
  g_mutex_lock (&closer_lock);
  g_mutex_lock (&list_lock);
  entry = is_exiting ? NULL : find_next_to_close ();
  if (entry && entry->closing_time > g_get_monotonic_time ())
    entry = NULL;
  entries = g_slist_remove (entries, entry);
  g_mutex_unlock (&list_lock);

  g_clear_pointer (&entry, entry_free);
  g_mutex_unlock (&closer_lock);
  g_mutex_unlock (&opening_lock);
}

/* Runs the closer thread, which ends when no device lingers. */
static gpointer
close_lingering (gpointer unused)
{
  const Entry *next;

  g_mutex_lock (&list_lock);
  while (!is_exiting && (next = find_next_to_close ())) {
    if (g_cond_wait_until (&closing_times_changed, &list_lock, next->closing_time))
      continue;
    g_mutex_unlock (&list_lock);
    close_expired_device ();
    g_mutex_lock (&list_lock);
  }
  has_closer = FALSE;
  g_mutex_unlock (&list_lock);
  return NULL;
}

#ifdef G_OS_UNIX

static void
lock_closer_and_list (void)
{
  g_mutex_lock (&closer_lock);
  g_mutex_lock (&list_lock);
}

static void
unlock_closer_and_list (void)
{
  g_mutex_unlock (&list_lock);
  g_mutex_unlock (&closer_lock);
}

/* Runs in the child after fork (). The child cannot use or free the parent's devices. If they were
 * all unused, it may open its own. `disowned` keeps the entries reachable for leak checkers. */
static void
disown_devices_in_child (void)
{
  static GSList *disowned;
  gboolean in_use = n_opening > 0;

  for (const GSList *item = entries; item; item = item->next)
    in_use |= ((const Entry *) item->data)->users > 0;
  if (in_use)
    vkf_fork_forbid_gpu ();
  disowned = g_slist_concat (g_steal_pointer (&entries), disowned);
  has_closer = FALSE;
  g_mutex_init (&opening_lock);
  g_cond_init (&closing_times_changed);
  unlock_closer_and_list ();
}

/* Stops the closer at exit, because a driver cannot close a device while its exit handlers run. */
static void
stop_closing (void)
{
  lock_closer_and_list ();
  is_exiting = TRUE;
  unlock_closer_and_list ();
}

/* Exit handlers run in reverse order, so call this after the drivers have been loaded. */
static void
watch_exit (void)
{
  atexit (stop_closing);
}

static void
watch_forks (void)
{
  static gsize is_watching;

  if (g_once_init_enter (&is_watching)) {
    pthread_atfork (lock_closer_and_list, unlock_closer_and_list, disown_devices_in_child);
    g_once_init_leave (&is_watching, TRUE);
  }
}

#else

/* Windows has no fork (), and ends all other threads before it runs a DLL's exit handlers. */
#define watch_exit()
#define watch_forks()

#endif

/* Adds a user to the entry for the foreign device's `owner`, or if that is NULL for `index`.
 * Returns the entry, or NULL if none is open and working. */
static Entry *
acquire_entry (gint index, const GstObject *owner)
{
  G_GNUC_UNUSED g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&list_lock);

  for (GSList *item = entries; item; item = item->next) {
    Entry *entry = item->data;

    if (entry->device->foreign.owner == owner &&
        (owner || (index < 0 ? entry->is_default : entry->device->physical.index == index)) &&
        !vkf_scheduler_has_failed (entry->device->scheduler)) {
      entry->users++;
      return entry;
    }
  }
  return NULL;
}

/* Adds the entry to the list, with one user. */
static Entry *
add_entry (Entry *entry)
{
  G_GNUC_UNUSED g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&list_lock);

  entry->users = 1;
  entries = g_slist_prepend (entries, entry);
  return entry;
}

/* Call with opening_lock held. */
static Entry *
choose_and_open (gint index, GError **error)
{
  Entry *fresh = g_new0 (Entry, 1), *entry = NULL;
  g_autofree gchar *warning = NULL;
  VkfPhysicalDevice physical;

  if (vkf_instance_create (&fresh->instance, error) &&
      vkf_physical_device_choose (fresh->instance, index, &physical, &warning, error)) {
    /* The default device may be open already, if someone asked for it by its index. */
    entry = acquire_entry (physical.index, NULL);
    fresh->device = entry ? NULL : device_new (&physical, NULL, error);
  }
  if (fresh->device && !first_instance) {
    first_instance = fresh->instance;
    watch_exit ();
  }
  if (fresh->device)
    entry = add_entry (fresh);
  else
    entry_free (fresh);

  if (entry && index < 0) {
    g_mutex_lock (&list_lock);
    entry->warning = g_steal_pointer (&warning);
    entry->is_default = TRUE;
    g_mutex_unlock (&list_lock);
  }
  return entry;
}

static void
count_opening (gint change)
{
  watch_forks ();
  g_mutex_lock (&list_lock);
  n_opening += change;
  g_mutex_unlock (&list_lock);
}

VkfDevice *
vkf_device_acquire (gint index, gchar **warning, GError **error)
{
  Entry *entry;

  if (!vkf_fork_allows_gpu (error))
    return NULL;

  count_opening (1);
  /* Look first without opening_lock, so as not to wait while another device opens or closes. */
  entry = acquire_entry (index, NULL);
  if (!entry) {
    g_mutex_lock (&opening_lock);
    entry = acquire_entry (index, NULL);
    if (!entry)
      entry = choose_and_open (index, error);
    g_mutex_unlock (&opening_lock);
  }
  if (entry && index < 0)
    *warning = g_strdup (entry->warning);
  count_opening (-1);
  return entry ? entry->device : NULL;
}

VkfDevice *
vkf_device_adopt (const VkfForeignDevice *foreign, GError **error)
{
  VkfPhysicalDevice physical;
  VkfDevice *device;
  Entry *entry;

  if (!vkf_fork_allows_gpu (error))
    return NULL;
  if ((entry = acquire_entry (-1, foreign->owner)))
    return entry->device;

  g_mutex_lock (&opening_lock);
  entry = acquire_entry (-1, foreign->owner);
  if (!entry && vkf_physical_device_describe_foreign (foreign, &physical, error) &&
      (device = device_new (&physical, foreign, error)))
    entry = add_entry (g_memdup2 (&(Entry){ .device = device }, sizeof *entry));
  g_mutex_unlock (&opening_lock);
  return entry ? entry->device : NULL;
}

static gint64
linger_time (const VkfDevice *device)
{
  const gchar *text = g_getenv (LINGER_VARIABLE);
  guint64 milliseconds = DEFAULT_LINGER_MS;

  if (text && !g_ascii_string_to_unsigned (text, 10, 0, G_MAXINT, &milliseconds, NULL))
    GST_WARNING (LINGER_VARIABLE "=%s is not a number of milliseconds", text);
  if (device->foreign.owner || vkf_scheduler_has_failed (device->scheduler))
    return 0;
  return (gint64) milliseconds * G_TIME_SPAN_MILLISECOND;
}

/* Has the closer thread close `entry` after `time` microseconds. Returns FALSE if that thread
 * cannot be started. Call with list_lock held. */
static gboolean
let_linger (Entry *entry, gint64 time)
{
  g_autoptr (GThread) closer =
      has_closer ? NULL : g_thread_try_new ("vkf-closer", close_lingering, NULL, NULL);

  has_closer |= closer != NULL;
  entry->closing_time = g_get_monotonic_time () + time;
  g_cond_signal (&closing_times_changed);
  return has_closer;
}

static gint
compare_device (gconstpointer entry, gconstpointer device)
{
  return ((const Entry *) entry)->device != device;
}

void
vkf_device_release (VkfDevice *device)
{
  gboolean closes_now;
  Entry *entry;
  gint64 time;

  if (!vkf_fork_allows_gpu (NULL))
    return;

  time = linger_time (device);
  g_mutex_lock (&list_lock);
  entry = g_slist_find_custom (entries, device, compare_device)->data;
  closes_now = --entry->users == 0 && (time == 0 || !let_linger (entry, time));
  if (closes_now)
    entries = g_slist_remove (entries, entry);
  g_mutex_unlock (&list_lock);

  if (closes_now) {
    g_mutex_lock (&opening_lock);
    entry_free (entry);
    g_mutex_unlock (&opening_lock);
  }
}
