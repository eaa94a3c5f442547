import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;

/** Threads that play one role, each on a connection of its own. */
final class Crew {
    private final List<Thread> threads = new ArrayList<>();

    /** What each thread does. */
    interface Role<C> {
        void play(C connection, int index) throws Exception;
    }

    /** Makes every connection, and then starts every thread. */
    <C extends AutoCloseable> Crew(int count, Callable<C> connect, Role<C> role) throws Exception {
        for (int i = 0; i < count; i++) {
            int index = i;
            C connection = connect.call();
            threads.add(new Thread(() -> {
                try (connection) {
                    role.play(connection, index);
                } catch (Exception error) {
                    throw new IllegalStateException(error);
                }
            }));
        }
        threads.forEach(Thread::start);
    }

    void join() throws InterruptedException {
        for (Thread thread : threads) {
            thread.join();
        }
    }
}
