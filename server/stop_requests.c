#include "server/stop_requests.h"

#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <sys/eventfd.h>
#include <sys/signalfd.h>
#include <unistd.h>

enum { PARENT_POLL_MS = 200 };

static sigset_t signals;
static pid_t parent;
static int signal_reader, untaken; /* the latter is an eventfd that counts requests */
static bool follows_parent;
static atomic_bool any_request;

void stop_requests_block_signals(void)
{
    parent = getppid();
    sigemptyset(&signals);
    sigaddset(&signals, SIGTERM);
    sigaddset(&signals, SIGINT);
    pthread_sigmask(SIG_BLOCK, &signals, NULL);
}

static void add_requests(eventfd_t count)
{
    any_request = true;
    eventfd_write(untaken, count);
}

/* The pipe tells of a parent that died before the daemon started, and the parent's id of one whose other
 * children keep the pipe open. PR_SET_PDEATHSIG would fire as soon as the thread that started us ends. */
static void *watch(void *unused)
{
    struct pollfd sources[] = {{.fd = signal_reader, .events = POLLIN},
                               {.fd = follows_parent ? STDIN_FILENO : -1, .events = POLLRDHUP}};
    while (!follows_parent || (getppid() == parent && !sources[1].revents)) {
        struct signalfd_siginfo received;
        if (poll(sources, 2, follows_parent ? PARENT_POLL_MS : -1) > 0 && sources[0].revents &&
            read(signal_reader, &received, sizeof received) > 0)
            add_requests(1);
    }
    add_requests(2);
    return unused;
}

bool stop_requests_watch(bool with_parent, struct error *err)
{
    pthread_t thread;
    follows_parent = with_parent;
    if ((signal_reader = signalfd(-1, &signals, SFD_CLOEXEC)) < 0 ||
        (untaken = eventfd(0, EFD_CLOEXEC | EFD_SEMAPHORE)) < 0 ||
        (errno = pthread_create(&thread, NULL, watch, NULL)) != 0)
        return error_set(err, ERROR_INTERNAL, "cannot watch for signals: %m");
    pthread_detach(thread);
    return true;
}

const atomic_bool *stop_requests_flag(void)
{
    return &any_request;
}

bool stop_requests_take(double seconds)
{
    eventfd_t one;
    return poll(&(struct pollfd){.fd = untaken, .events = POLLIN}, 1, (int)(1e3 * seconds)) > 0 &&
           eventfd_read(untaken, &one) == 0;
}
