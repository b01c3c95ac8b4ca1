#include "base/memory.h"

#include <stdint.h>

#include "base/spares.h"

/* Comes before each block. Its size keeps the block aligned as malloc() would. */
typedef struct block_header {
    _Alignas(max_align_t) tenon_memory_account *account;
    size_t size; /* with the header */
} block_header;

static _Thread_local tenon_memory_account *current;

tenon_memory_account *tenon_memory_current(void)
{
    return current;
}

/* One byte is charged for as long as an account is entered, which keeps it alive. */
tenon_memory_account *tenon_memory_enter(tenon_memory_account *account)
{
    tenon_memory_account *previous = current;
    if (account)
        account->charge(account, 1, true);
    current = account;
    return previous;
}

void tenon_memory_leave(tenon_memory_account *previous)
{
    tenon_memory_account *account = current;
    current = previous;
    if (account)
        account->refund(account, 1);
}

void *tenon_memory_resize(void *block, size_t size)
{
    if (size > SIZE_MAX / 2)
        return NULL;
    block_header *old = block ? (block_header *)block - 1 : NULL;
    const block_header before = old ? *old : (block_header){.account = current};
    const block_header after = {before.account, size + sizeof after};
    tenon_memory_account *account = before.account;
    if (after.size <= before.size)
        return block;
    if (account && !account->charge(account, after.size - before.size, size <= TENON_MEMORY_SMALL))
        return NULL;
    block_header *header = tenon_realloc(old, after.size);
    if (!header) {
        if (account)
            account->refund(account, after.size - before.size);
        return NULL;
    }
    *header = after;
    return header + 1;
}

void tenon_memory_free(void *block)
{
    if (!block)
        return;
    const block_header header = ((block_header *)block)[-1];
    tenon_free((block_header *)block - 1);
    if (header.account)
        header.account->refund(header.account, header.size);
}
