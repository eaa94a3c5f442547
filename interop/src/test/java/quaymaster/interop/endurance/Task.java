package quaymaster.interop.endurance;

import java.util.List;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;

/** Work on a thread of its own, which may take as long as it needs. */
final class Task {
    private static final long POLL_MILLIS = 50;

    private final FutureTask<Void> outcome;

    private Task(Work work) {
        outcome = new FutureTask<>(() -> {
            work.run();
            return null;
        });
    }

    static Task start(Work work) {
        Task task = new Task(work);
        Thread thread = new Thread(task.outcome);
        thread.setDaemon(true);
        thread.start();
        return task;
    }

    /** Does them all at once, and fails as soon as one does. */
    static void together(List<Work> works) throws InterruptedException {
        List<Task> tasks = works.stream().map(Task::start).toList();
        for (boolean isDone = false; !isDone; Thread.sleep(POLL_MILLIS)) {
            isDone = tasks.stream().allMatch(task -> task.outcome.isDone());
            for (Task task : tasks) {
                task.check();
            }
        }
    }

    void join() throws InterruptedException {
        try {
            outcome.get();
        } catch (ExecutionException e) {
            throw new AssertionError(e.getCause().toString(), e.getCause());
        }
    }

    /** Fails if it has failed. */
    void check() throws InterruptedException {
        if (outcome.isDone()) {
            join();
        }
    }

    /** What a task does. */
    interface Work {
        void run() throws Exception;
    }
}
