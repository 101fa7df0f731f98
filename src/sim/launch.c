#include "sim/launch.h"

#include "sim/handover.h"
#include "sim/observe.h"
#include "sim/order.h"
#include "sim/scheduler.h"
#include "sim/solo.h"
#include "sim/warp.h"

/* The room in one SM: divisible by every number of blocks that an SM can hold, which is up to 32. */
#define SM_ROOM UINT64_C(144403552893600)
enum { SERIAL_LIMIT = 1 << (32 - THREAD_BITS), SHARED_ALIGNMENT = 16 };

static uint32_t sm_total(const Device *device) {
    return device->config.profile->sm_count + device->config.hidden_sms;
}

static void free_block(Device *device, Block *block) {
    for (uint32_t i = 0; i < block->launch->warps; i++) warp_free(device, &block->warps[i]);
    region_clear(&block->shared, false);
    g_free(block);
}

static void forget_order(Block *block) {
    sight_clear(&block->sight);
    knowledge_clear(&block->flushed);
    FOR_LANES(id, block->barriers_used) {
        sight_clear(&block->barriers[id].sight);
        block->barriers[id] = (Barrier){0};
    }
    g_clear_pointer(&block->released, g_hash_table_unref);
    g_clear_pointer(&block->arrived_copies, g_array_unref);
    g_clear_pointer(&block->mbarriers, g_array_unref);
    block->copies_end_on = 0;
}

/* All that is left of a finished launch is what reports and later launches ask of it. */
static void retire(Device *device, Launch *launch) {
    for (guint i = 0; launch->spare && i < launch->spare->len; i++)
        free_block(device, launch->spare->pdata[i]);
    g_clear_pointer(&launch->spare, g_ptr_array_unref);
    g_clear_pointer(&launch->parameters, g_free);
    g_clear_pointer(&launch->shared_slots, g_free);
    g_clear_pointer(&launch->thread_index, g_free);
    g_clear_pointer(&launch->solos, solo_free);
    g_queue_clear(&launch->unstarted);
}

void launches_init(Device *device) {
    device->launches = g_ptr_array_new_with_free_func(g_free);
    device->unfinished = g_ptr_array_new();
    device->blocks = g_ptr_array_new();
    device->block_records = g_array_set_size(g_array_new(false, true, sizeof(BlockRecord)), 1);
    device->free_room = SM_ROOM * sm_total(device);
}

void launches_clear(Device *device) {
    for (guint i = 0; i < device->blocks->len; i++) {
        forget_order(device->blocks->pdata[i]);
        free_block(device, device->blocks->pdata[i]);
    }
    for (guint i = 0; i < device->unfinished->len; i++) retire(device, device->unfinished->pdata[i]);
    g_ptr_array_unref(device->blocks);
    g_ptr_array_unref(device->unfinished);
    g_ptr_array_unref(device->launches);
    g_array_unref(device->block_records);
}

/* A cooperative grid comes in whole or not at all. */
static void admit(Device *device) {
    for (guint i = 0; i < device->unfinished->len; i++) {
        Launch *launch = device->unfinished->pdata[i];
        uint64_t fitting = device->free_room / launch->room, left = launch->block_count - launch->admitted;
        if (launch->view.cooperative && fitting < left) continue;
        for (uint64_t n = MIN(fitting, left); n; n--) {
            g_queue_push_tail(&launch->unstarted, GUINT_TO_POINTER(launch->admitted++));
            device->free_room -= launch->room;
        }
    }
}

static void lay_out_shared(const PtxModule *module, Launch *launch) {
    const PtxFunction *kernel = launch->view.kernel;
    launch->shared_slots = g_new0(SharedSlot, MAX(module->shared_count, PTX_DYNAMIC_SHARED + 1));
    launch->shared_slots[PTX_DYNAMIC_SHARED].size = launch->shared_size = launch->dynamic_shared;
    for (uint32_t i = 0; i < kernel->shared_count; i++) {
        if (kernel->shared[i] == PTX_DYNAMIC_SHARED) continue;
        uint32_t offset = (launch->shared_size + SHARED_ALIGNMENT - 1) & -SHARED_ALIGNMENT;
        launch->shared_slots[kernel->shared[i]] =
            (SharedSlot){offset, module->shared[kernel->shared[i]].size};
        launch->shared_size = offset + module->shared[kernel->shared[i]].size;
    }
}

static void number_threads(Launch *launch) {
    const uint32_t *block = launch->view.block;
    launch->thread_index = g_malloc0_n(launch->warps, sizeof *launch->thread_index);
    for (uint32_t thread = 0; thread < launch->threads; thread++) {
        uint32_t(*index)[WARP_SIZE] = launch->thread_index[thread / WARP_SIZE];
        index[0][thread % WARP_SIZE] = thread % block[0];
        index[1][thread % WARP_SIZE] = thread / block[0] % block[1];
        index[2][thread % WARP_SIZE] = thread / block[0] / block[1];
    }
}

static void copy_parameters(Launch *launch, const uint8_t *parameters) {
    const PtxFunction *kernel = launch->view.kernel;
    for (uint32_t i = 0; i < kernel->parameter_count; i++)
        launch->parameter_size =
            MAX(launch->parameter_size, kernel->parameters[i].offset + kernel->parameters[i].size);
    launch->parameters = g_memdup2(parameters, launch->parameter_size);
}

/* Where grid.sync() counts arrivals. */
static void give_workspace(Device *device, Launch *launch) {
    enum { WORKSPACE_SIZE = 16 };
    launch->workspace = device_allocate(device, WORKSPACE_SIZE, NULL, 0);
    device_fill(device, launch->workspace, 0, WORKSPACE_SIZE);
    device_name(device, launch->workspace, "the grid's barrier", 0);
}

static void size_up(Device *device, Launch *launch) {
    const uint32_t *grid = launch->view.grid;
    double blocks = (double)grid[0] * grid[1] * grid[2];
    launch->view.shared_bytes = launch->view.kernel->shared_size + launch->dynamic_shared;
    uint32_t per_sm =
        profile_blocks_per_sm(device->config.profile, launch->threads, launch->view.shared_bytes);
    if (per_sm && blocks <= device->config.sure_blocks)
        per_sm = MAX(per_sm, ((uint32_t)blocks + sm_total(device) - 1) / sm_total(device));
    launch->room = SM_ROOM / MAX(per_sm, 1);
    launch->capacity = per_sm * sm_total(device);
    launch->block_count = (uint32_t)MIN(blocks, SERIAL_LIMIT);
    Fault fault = {.kind = FAULT_LIMIT, .actor.site = launch->context ? launch->context->first_site : 0};
    if (blocks >= SERIAL_LIMIT)
        fault.text = g_strdup_printf(
            "a grid of %.0f blocks is launched, and the limit is 4 million blocks in a run", blocks);
    else if (!launch->context)
        fault.text = g_strdup("the program makes over 4 million different chains of calls");
    else if (!per_sm)
        fault.text = g_strdup("a block of this kernel does not fit the simulated GPU");
    if (fault.text) fault_report(device, fault);
}

uint32_t device_launch(Device *device, const LaunchSpec *spec) {
    Launch *launch = g_new0(Launch, 1);
    launch->view = (LaunchView){.kernel = spec->kernel, .cooperative = spec->cooperative};
    memcpy(launch->view.grid, spec->grid, sizeof spec->grid);
    memcpy(launch->view.block, spec->block, sizeof spec->block);
    launch->number = device->launches->len;
    launch->heard = spec->heard;
    launch->host_time = device->mapped.time;
    launch->context = context_of_kernel(&device->contexts, spec->kernel);
    launch->dynamic_shared = spec->dynamic_shared;
    launch->threads = spec->block[0] * spec->block[1] * spec->block[2];
    launch->warps = (launch->threads + WARP_SIZE - 1) / WARP_SIZE;
    launch->first_serial = device->block_records->len;
    launch->spare = g_ptr_array_new();
    g_ptr_array_add(device->launches, launch);
    g_ptr_array_add(device->unfinished, launch);
    size_up(device, launch);
    if (device->faulted) return launch->number;
    lay_out_shared(device->module, launch);
    number_threads(launch);
    copy_parameters(launch, spec->parameters);
    handover_bytes(device, launch->parameters, launch->parameter_size);
    handover_bytes(device, spec->grid, sizeof spec->grid);
    handover_bytes(device, spec->block, sizeof spec->block);
    handover_mapped(device);
    if (spec->cooperative) give_workspace(device, launch);
    order_launch(device, launch);
    device->outside_changes++;
    device->progress_at = device->instructions;
    admit(device);
    return launch->number;
}

const LaunchView *device_launch_view(const Device *device, uint32_t launch) {
    return launch < device->launches->len ? &((const Launch *)device->launches->pdata[launch])->view : NULL;
}

/* A reused block keeps its shadow: stamps of earlier blocks count as empty. */
static Block *obtain_block(Launch *launch) {
    if (!launch->spare->len) {
        Block *block = g_malloc0(sizeof(Block) + launch->warps * sizeof(Warp));
        block->launch = launch;
        region_init(&block->shared, launch->shared_size, NULL);
        return block;
    }
    Block *block = g_ptr_array_steal_index(launch->spare, launch->spare->len - 1);
    memset(block->shared.bytes, 0, block->shared.size);
    memset(block->shared.definition, BYTE_UNWRITTEN, block->shared.size);
    block->clock = block->synced_at = block->barriers_used = 0;
    block->first_exit = (Actor){0};
    block->last_barrier = 0;
    return block;
}

static void observe_block(const Device *device, const Block *block, EventKind kind) {
    observe(device, (DeviceEvent){.kind = kind,
                                  .warp = warp_id(block->warps),
                                  .lanes = ALL_LANES,
                                  .site = block->launch->context->first_site});
}

Block *block_start(Device *device, Launch *launch, guint position, bool needed) {
    if (device->block_records->len >= SERIAL_LIMIT) {
        fault_report(device,
                     (Fault){FAULT_LIMIT, .text = g_strdup("the program runs over 4 million blocks")});
        return NULL;
    }
    Block *block = obtain_block(launch);
    block->index = GPOINTER_TO_UINT(g_queue_pop_nth(&launch->unstarted, position));
    block->serial = device->block_records->len;
    block->slot = device->blocks->len;
    block->live_warps = launch->warps;
    BlockRecord record = {launch->number, block->index, needed};
    g_array_append_val(device->block_records, record);
    g_ptr_array_add(device->blocks, block);
    launch->view.blocks_started++;
    if (needed)
        launch->most_needed =
            MAX(launch->most_needed, launch->view.blocks_started - launch->view.blocks_finished);
    for (uint32_t i = 0; i < launch->warps; i++) warp_start(device, &block->warps[i], block, i);
    observe_block(device, block, EVENT_BLOCK_STARTED);
    scheduler_welcome(device, block);
    return device->faulted ? NULL : block;
}

bool block_finish(Device *device, Block *block) {
    Launch *launch = block->launch;
    observe_block(device, block, EVENT_BLOCK_FINISHED);
    for (uint32_t i = 0; i < launch->warps; i++) warp_finish(&block->warps[i]);
    forget_order(block);
    region_forget_words(&block->shared);
    g_ptr_array_remove_index_fast(device->blocks, block->slot);
    if (block->slot < device->blocks->len) ((Block *)device->blocks->pdata[block->slot])->slot = block->slot;
    g_ptr_array_add(launch->spare, block);
    device->free_room += launch->room;
    if (++launch->view.blocks_finished == launch->block_count) {
        launch->view.finished = true;
        handover_mapped(device);
        launch->finished_before = device->launches->len;
        launch->finished_at = device->instructions;
        g_ptr_array_remove(device->unfinished, launch);
        solo_settle(device, launch);
        retire(device, launch);
    }
    admit(device);
    return launch->view.finished;
}
