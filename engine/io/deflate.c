#include "io/deflate.h"
#include "core/numbers.h"
#include "io/files.h"

#include <isa-l/igzip_lib.h>
#include <omp.h>
#include <string.h>

enum {
    LEVEL = 1,
    PIECES_PER_THREAD = 4,
    BUDGET_PER_THREAD = 16 << 20,
};

typedef struct compressor {
    struct isal_zstream stream;
    _Alignas(KS_ALIGNMENT) uint8_t tables[ISAL_DEF_LVL1_DEFAULT];
} compressor;

/* Bytes that do not compress are stored, at five more for each 64 KB. */
static size_t packed_bound(size_t plain_size)
{
    return ks_round_up(plain_size + plain_size / 1024 + 1024, KS_ALIGNMENT);
}

static bool compress_piece(compressor *worker, bool joinable, ks_piece *piece)
{
    struct isal_zstream *stream = &worker->stream;
    isal_deflate_stateless_init(stream);
    stream->level = LEVEL;
    stream->level_buf = worker->tables;
    stream->level_buf_size = sizeof worker->tables;
    stream->gzip_flag = joinable ? IGZIP_DEFLATE : IGZIP_ZLIB;
    stream->flush = joinable ? FULL_FLUSH : NO_FLUSH;
    stream->end_of_stream = !joinable;
    stream->next_in = piece->plain;
    stream->avail_in = piece->plain_size;
    stream->next_out = piece->packed;
    stream->avail_out = packed_bound(piece->plain_size);
    const bool packed = isal_deflate_stateless(stream) == COMP_OK;
    piece->packed_size = stream->total_out;
    if (joinable)
        piece->adler = isal_adler32(1, piece->plain, piece->plain_size);
    return packed;
}

/* A thread needs about a mebibyte, and all of them get a small share of a budget. */
static int affordable_threads(const ks_context *context)
{
    const size_t affordable = context->options.max_memory / BUDGET_PER_THREAD + 1;
    const int threads = ks_context_threads(context);
    return context->options.max_memory && affordable < (size_t)threads ? (int)affordable : threads;
}

int ks_deflate_batch(const ks_context *context)
{
    return PIECES_PER_THREAD * affordable_threads(context);
}

ks_status ks_deflate(ks_context *context, ks_buffer *memory, const ks_deflate_job *job)
{
    const int batch = ks_min(job->pieces, ks_deflate_batch(context));
    const int threads = ks_min(ks_min(batch, affordable_threads(context)),
                               ks_coding_threads(context, job->piece_size * job->pieces));
    const size_t plain_size = ks_round_up(job->piece_size, KS_ALIGNMENT);
    const size_t packed_size = packed_bound(job->piece_size);
    KS_TRY(ks_buffer_reserve(context, memory,
                             threads * (sizeof(compressor) + plain_size) +
                                 batch * (packed_size + sizeof(ks_piece))));
    compressor *workers = memory->bytes;
    uint8_t *plain = (uint8_t *)(workers + threads);
    uint8_t *packed = plain + threads * plain_size;
    ks_piece *pieces = (ks_piece *)(packed + batch * packed_size);

    for (int first = 0; first < job->pieces; first += batch) {
        const int count = ks_min(batch, job->pieces - first);
        bool all_packed = true;
#pragma omp parallel for num_threads(threads) schedule(dynamic) reduction(&& : all_packed)
        for (int i = 0; i < count; i++) {
            const int thread = omp_get_thread_num();
            ks_piece *piece = &pieces[i];
            *piece = (ks_piece){.index = first + i,
                                .plain = plain + thread * plain_size,
                                .packed = packed + i * packed_size};
            piece->plain_size = job->fill(job->user, piece->index, piece->plain);
            all_packed = compress_piece(&workers[thread], job->joinable, piece) && all_packed;
        }
        if (!all_packed)
            return ks_fail(context, KS_ERROR_IO, "the compressor has failed");
        for (int i = 0; i < count; i++)
            KS_TRY(job->deliver(job->user, &pieces[i]));
    }
    return KS_OK;
}
