# Eight bytes at a time. Like Arrow's buffers, this assumes a little-endian machine.

from libc.stdint cimport uint8_t, uint64_t
from libc.string cimport memcpy

cdef extern from * nogil:
    """
    #ifdef _MSC_VER
    #include <intrin.h>
    static __inline int lowest_bit(unsigned long long word) {
        unsigned long index; _BitScanForward64(&index, word); return (int)index;
    }
    static __inline int bit_length(unsigned long long word) {
        unsigned long index; _BitScanReverse64(&index, word); return (int)index + 1;
    }
    #define swap_bytes _byteswap_uint64
    #define prefetch(address)
    #else
    #define lowest_bit __builtin_ctzll
    #define bit_length(word) (64 - __builtin_clzll(word))
    #define swap_bytes __builtin_bswap64
    #define prefetch __builtin_prefetch
    #endif
    #define LOW_BITS 0x0101010101010101ULL
    #define HIGH_BITS 0x8080808080808080ULL
    #define SIGN_BIT 0x8000000000000000ULL
    """
    # Neither is defined for zero.
    int lowest_bit(uint64_t word)
    int bit_length(uint64_t word)

    uint64_t swap_bytes(uint64_t word)
    void prefetch(const void* address)
    const uint64_t LOW_BITS
    const uint64_t HIGH_BITS
    const uint64_t SIGN "SIGN_BIT"


cdef inline uint64_t load_word(const uint8_t* source) noexcept nogil:
    cdef uint64_t word
    memcpy(&word, source, 8)
    return word


cdef inline void store_word(uint8_t* target, uint64_t word) noexcept nogil:
    memcpy(target, &word, 8)


cdef inline uint64_t bytes_equal(uint64_t word, uint8_t byte) noexcept nogil:
    """Nonzero if the word holds this byte. The lowest set bit is in the first one."""
    word ^= LOW_BITS * byte
    return (word - LOW_BITS) & ~word & HIGH_BITS
