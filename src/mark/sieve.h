/*
 * Finds odd pointers: those that start at an unaligned byte, and those scrambled in a jmp_buf.
 *
 * A word's key is its bits 32 to 46, which no tag reaches. The keys of a heap's addresses are a
 * short run, so a vector compare passes over nearly all memory, 16 places at a time. The sieve
 * never holds back an odd pointer; a heap that is spread widely only makes it let more through.
 */
#ifndef MARK_SIEVE_H
#define MARK_SIEVE_H

#include "mark/map.h"
#include "mark/reader.h"
#include "os/sifting.h"

#define PAIR_BYTES (2 * WORD_BYTES)

enum { KEY_OFFSET = 4, HIGHEST_KEY = 0x7fff };

/* A place's score is its key plus `bias`, which takes the heap's highest key to HIGHEST_KEY. */
struct sieve {
    lanes bias;
    lanes limit;     /* scores above it pass */
    lanes signature; /* of scrambled addresses */
};

/* Nothing passes it unless the reader is unaligned. */
struct sieve sieve_for(const struct map_index *index, const struct reader *reader);

/* For a sifter that picks the words within `targets`, and scores as the sieve does. */
static inline struct sift sieve_sift(const struct sieve *sieve, uintptr_t mask,
                                     struct extent targets)
{
    return (struct sift){mask,        targets.start, extent_bytes(targets),
                         sieve->bias, sieve->limit,  sieve->signature};
}

typedef void address_visitor(uintptr_t address, void *context);

/* Visits the odd pointers in readable memory that the map spans. Its start counts as aligned. */
void sieve_each(const struct map_index *index, const struct reader *reader, struct extent memory,
                address_visitor *visit, void *context);

/* The same, after all aligned words, which may be anything. */
static ALWAYS_INLINE void sieve_each_and_aligned(const struct map_index *index,
                                                 const struct reader *reader, struct extent memory,
                                                 address_visitor *visit, void *context)
{
    for (uintptr_t at = memory.start; at + sizeof at <= memory.end; at += sizeof at)
        visit(word_at((const void *)at), context);
    sieve_each(index, reader, memory, visit, context);
}

/* Scores the unaligned words within 16 bytes. */
static ALWAYS_INLINE lanes sieve_score_pair(const struct sieve *sieve, const char *pair)
{
    const lanes unaligned = {HIGHEST_KEY, HIGHEST_KEY, HIGHEST_KEY, 0,
                             HIGHEST_KEY, HIGHEST_KEY, HIGHEST_KEY, HIGHEST_KEY};
    lanes keys = lanes_of_words(word_at(pair + 2 + KEY_OFFSET), word_at(pair + 1 + KEY_OFFSET));
    return (keys + sieve->bias) & unaligned;
}

/* What sieve_score_after() reads, from `word` on. */
enum { SIEVE_REACH = 2 + KEY_OFFSET + sizeof(lanes) };

/* Scores the unaligned words that start in the 16 bytes after `word`, and signatures there. */
static ALWAYS_INLINE lanes sieve_score_after(const struct sieve *sieve, const char *word)
{
    const lanes unaligned = {HIGHEST_KEY, HIGHEST_KEY, HIGHEST_KEY, 0,
                             HIGHEST_KEY, HIGHEST_KEY, HIGHEST_KEY, 0};
    lanes odd = lanes_at(word + 1 + KEY_OFFSET);
    lanes even = lanes_at(word + 2 + KEY_OFFSET);
    return lanes_max((odd + sieve->bias) & HIGHEST_KEY,
                     ((even + sieve->bias) | (lanes)(even == sieve->signature)) & unaligned);
}

/* If this and the pair's words are zero, sieve_score_after() the word before it can be left out. */
static ALWAYS_INLINE uint32_t sieve_keys_before(const char *pair)
{
    uint32_t bytes;
    memcpy(&bytes, pair - WORD_BYTES + 1 + KEY_OFFSET, sizeof bytes);
    return bytes;
}

static ALWAYS_INLINE bool sieve_passes(const struct sieve *sieve, lanes scores)
{
    return lanes_any_above(scores, sieve->limit);
}

#endif
