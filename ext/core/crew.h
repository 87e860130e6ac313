/* Shares jobs of a few microseconds, far too short for a lock, between one leader and its helpers.
 *
 * The leader takes chunks too, and waits only for those that a helper has begun. So it never needs
 * a helper, and loses little when one is late or has no core. */
#ifndef TEXTFLOCK_CREW_H
#define TEXTFLOCK_CREW_H

#include <stdint.h>

#include "core/simd.h"

#ifdef _WIN32
#ifndef NOMINMAX
#define NOMINMAX
#endif
#define WIN32_LEAN_AND_MEAN
#include <windows.h>
#define tf_yield SwitchToThread
#else
#include <sched.h>
#define tf_yield sched_yield
#endif

#if defined(__GNUC__)
#define tf_atomic_get(at) __atomic_load_n(at, __ATOMIC_ACQUIRE)
#define tf_atomic_set(at, value) __atomic_store_n(at, value, __ATOMIC_RELEASE)
#define tf_atomic_add(at, value) __atomic_add_fetch(at, value, __ATOMIC_ACQ_REL)
#else
#define tf_atomic_get(at) ReadAcquire64(at)
#define tf_atomic_set(at, value) WriteRelease64(at, value)
#define tf_atomic_add(at, value) InterlockedAdd64(at, value)
#endif

typedef void (*tf_chunk)(void *context, int64_t index);

/* A cache line can take 250 ns to reach another core, so those who write one are kept apart. */
typedef struct {
    int64_t unclaimed, back, dismissed;
    tf_chunk chunk;
    void *context;
    char gap[88];
    int64_t done_by_helpers; /* in all jobs so far */
    char second_gap[120];
    int64_t given_to_helpers, helpers;
} tf_crew;

TF_INLINE void tf_idle(int64_t turns) {
    if (turns % 256 == 0) tf_yield();
#if TF_X86
    else _mm_pause();
#elif TF_ARM
    else __asm__ volatile("yield");
#endif
}

/* The leader takes chunks from the front and helpers from the back, so each tends to meet data
 * that is in its own cache already. */
static inline void tf_crew_share_out(tf_crew *crew, tf_chunk chunk, void *context, int64_t count) {
    int64_t own = 0;
    if (count <= 1 || !tf_atomic_get(&crew->helpers)) {
        while (own < count) chunk(context, own++);
        return;
    }
    crew->chunk = chunk;
    crew->context = context;
    tf_atomic_set(&crew->back, count);
    tf_atomic_set(&crew->unclaimed, count - 1);
    do {
        chunk(context, own++);
        TF_PREFETCH(&crew->done_by_helpers);
    } while (tf_atomic_add(&crew->unclaimed, -1) >= 0);
    crew->given_to_helpers += count - own;
    for (int64_t turns = 1; tf_atomic_get(&crew->done_by_helpers) < crew->given_to_helpers; turns++)
        tf_idle(turns);
}

static inline void tf_crew_enlist(tf_crew *crew) { tf_atomic_add(&crew->helpers, 1); }
static inline int64_t tf_crew_size(tf_crew *crew) { return 1 + tf_atomic_get(&crew->helpers); }

/* Helps for a while, and returns whether to come back. */
static inline int tf_crew_help(tf_crew *crew) {
    for (int64_t turns = 1; turns < 1 << 17; turns++) {
        if (tf_atomic_get(&crew->dismissed)) return 0;
        /* A job cannot end while a chunk is out, so the job read here is the one claimed from. */
        if (tf_atomic_get(&crew->unclaimed) > 0 && tf_atomic_add(&crew->unclaimed, -1) >= 0) {
            crew->chunk(crew->context, tf_atomic_add(&crew->back, -1));
            tf_atomic_add(&crew->done_by_helpers, 1);
            turns += 16;
        } else {
            tf_idle(turns);
        }
    }
    return 1;
}

static inline void tf_crew_dismiss(tf_crew *crew) { tf_atomic_set(&crew->dismissed, 1); }

#endif
