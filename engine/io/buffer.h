/* Memory that is kept from one use to the next, and only grows. */
#ifndef KS_IO_BUFFER_H
#define KS_IO_BUFFER_H

#include <kasane/stack.h>

ks_status ks_buffer_reserve(ks_context *context, ks_buffer *buffer,
                            size_t size); /* keeps no bytes */

/* A view of the buffer, which grows if need be. Its pixels are undefined. */
ks_status ks_buffer_view(ks_context *context, ks_buffer *buffer, ks_shape shape, bool masked,
                         ks_image *view);
void ks_buffer_release(ks_buffer *buffer);

#endif
