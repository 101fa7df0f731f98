/* Conditional nodes. Whether a body runs is known only when the node's turn comes, so it is queued then. The
 * node waits for it, and work_finish tells all that follows the node that it follows the body too. */
#include "host/graph.h"

enum {
    BODY_LIMIT = 1 << 16,
    PASS_COST = 8192, /* as of a call, so that the budget ends a loop of empty bodies */
};

static const ProtocolCondition *condition_in(const GraphNode *node) {
    return node->work && node->work->request.call == CALL_CONDITION ? &node->work->request.condition : NULL;
}

static Condition *condition_at(const Host *host, uint64_t address) {
    return g_hash_table_lookup(host->conditions, GSIZE_TO_POINTER(address));
}

bool graph_has_conditions(const WorkGraph *graph) {
    for (guint i = 0; i < graph->nodes->len; i++)
        if (condition_in(graph_node(graph, i))) return true;
    return false;
}

int on_condition_create(Message *message) {
    const Request *request = message->request;
    WorkGraph *graph = graph_of(message, request->graph.from);
    if (!graph) return CUDA_INVALID_VALUE;
    if (request->graph.grows > 1) return misuse(message, CUDA_INVALID_VALUE, "no such flag");
    uint64_t address = memory_word_for_graph(message);
    if (!address) return CUDA_OUT_OF_MEMORY;
    Condition condition = {graph, (uint32_t)request->graph.to, request->graph.grows, false};
    g_hash_table_insert(message->host->conditions, GSIZE_TO_POINTER(address),
                        g_memdup2(&condition, sizeof condition));
    graph->unused_conditions++;
    message->thread->reply.values[0] = address;
    return CUDA_SUCCESS;
}

static int queue_condition(Message *message) {
    const ProtocolCondition *node = &message->request->condition;
    Work *work = work_queue(message, stream_of(message, node->stream), WORK_CONDITION, "a conditional node");
    work->condition.node = *node;
    work->condition.heard = message->host->heard;
    work->condition.in_learner = message->host->in_learner;
    work->condition.passes = 0;
    work_submit(message->host, work);
    return CUDA_SUCCESS;
}

static int check_condition(const Message *message, const Condition *condition) {
    static const uint32_t MOST_BODIES[] = {
        [CONDITION_IF] = 2, [CONDITION_WHILE] = 1, [CONDITION_SWITCH] = BODY_LIMIT};
    const ProtocolCondition *node = &message->request->condition;
    if (!condition || condition->is_used)
        return misuse(message, CUDA_INVALID_VALUE, "the conditional handle %s",
                      condition ? "belongs to another node" : "was never created");
    if (node->kind > CONDITION_SWITCH || node->count - 1 >= MOST_BODIES[node->kind])
        return misuse(message, CUDA_INVALID_VALUE, "a conditional node of that type cannot have %u bodies",
                      node->count);
    return CUDA_SUCCESS;
}

int on_condition(Message *message) {
    Host *host = message->host;
    Request request = *message->request;
    uint32_t node = 0;
    const WorkGraph *graph = graph_of_node(message, request.condition.stream, &node);
    Condition *condition = condition_at(host, request.condition.address);
    int status = graph && !graph->order ? check_condition(message, condition) : CUDA_INVALID_VALUE;
    if (status != CUDA_SUCCESS) return status;
    condition->is_used = true;
    condition->graph->unused_conditions--;
    message->thread->reply.values[0] = request.condition.bodies =
        (host->graphs->len + 1) * PROTOCOL_GRAPH_UNIT;
    for (uint32_t i = 0; i < request.condition.count; i++) work_graph_new(host)->depth = graph->depth + 1;
    Message with_bodies = *message;
    with_bodies.request = &request;
    capture_takes(&with_bodies, queue_condition);
    return CUDA_SUCCESS;
}

static void reset(const Message *launching, uint64_t address, const Stream *stream) {
    const Condition *condition = condition_at(launching->host, address);
    if (!condition->is_reset) return;
    enum { SIZE = sizeof condition->initial };
    Request fill = {.call = CALL_FILL,
                    .copy = {address, condition->initial, SIZE, SIZE, SIZE, 1, stream_handle(stream), SIZE,
                             .asynchronous = true}};
    Message message = *launching;
    message.request = &fill;
    on_fill(&message);
}

/* A GPU does so once for each launch, even for a handle that was made for the body of a loop. */
void conditions_reset(const Message *message, const WorkGraph *graph, const Stream *stream) {
    for (guint index = 0; index < graph->nodes->len; index++) {
        const GraphNode *node = graph_node(graph, index);
        const ProtocolCondition *condition = condition_in(node);
        if (condition) reset(message, condition->address, stream);
        for (uint32_t i = 0; graph_inner(message->host, node->work, i); i++)
            conditions_reset(message, graph_inner(message->host, node->work, i), stream);
    }
    message->host->spent += graph->nodes->len;
}

static WorkGraph *chosen_body(const Host *host, const ProtocolCondition *node) {
    uint32_t value = 0;
    device_read(host->device, node->address, &value, sizeof value);
    uint32_t index = node->kind == CONDITION_SWITCH ? value : !value;
    return index < node->count ? host->graphs->pdata[node->bodies / PROTOCOL_GRAPH_UNIT - 1 + index] : NULL;
}

/* The body is queued as if at the launch: what the host has learned since then orders nothing before it, and
 * the thread that made the launch is not disturbed. */
static void queue_body(Host *host, const Work *work, WorkGraph *body) {
    g_autoptr(GPtrArray) awaited = g_ptr_array_new();
    Thread launcher = {.id = work->thread, .name = host_thread(host, work->thread)->name, .awaited = awaited};
    Message message = {host,          &launcher, &(Request){.call = CALL_GRAPH_LAUNCH}, NULL, work->site,
                       work->subject, true};
    Clock known = host->known;
    uint32_t heard = host->heard;
    bool in_learner = host->in_learner;
    host->known = work->after;
    host->heard = work->condition.heard;
    host->in_learner = work->condition.in_learner;
    graph_queue(&message, body, body->home);
    host->known = known;
    host->heard = heard;
    host->in_learner = in_learner;
}

bool condition_queues_a_body(Host *host, Work *work) {
    bool is_over = work->condition.passes && work->condition.node.kind != CONDITION_WHILE;
    WorkGraph *body = is_over ? NULL : chosen_body(host, &work->condition.node);
    if (!body) return false;
    if (!body->home) body->home = stream_new(host, STREAM_NON_BLOCKING, "the body of a conditional node");
    host->spent += PASS_COST;
    queue_body(host, work, body);
    work->condition.passes++;
    work->state = WORK_QUEUED;
    g_clear_pointer(&work->needs, g_array_unref);
    work_need(work, body->home->last, NEED_BODY);
    clock_learn(host, &work->after, body->home->last);
    work->after_has_grown = true;
    if (!work->unmet) work_make_ready(host, work);
    return true;
}
