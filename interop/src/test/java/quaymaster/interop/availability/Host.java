package quaymaster.interop.availability;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import quaymaster.interop.fixture.Processes;

/**
 * A network namespace with one address, and a cable to this JVM's. It has no name and is held by a process, so
 * it and its cables go when the JVM does.
 */
final class Host implements AutoCloseable {
    /** Nothing has this hardware address, so what is sent to it vanishes without a word. */
    private static final String NOWHERE = "02:00:00:00:00:00";

    final String name;
    final String address;
    private final Process holder;

    /** The addresses are in the range that RFC 2544 sets aside for tests. */
    Host(int subnet, int index) throws IOException, InterruptedException {
        String prefix = "198.18.%d.".formatted(subnet);
        String outside = "quay%d-%d".formatted(subnet, index);
        name = "node" + index;
        address = prefix + (4 * index + 2);
        holder = Processes.start(new ProcessBuilder("unshare", "--net", "sh", "-c", "echo; exec cat"));
        holder.getInputStream().read();
        run(List.of("ip", "link", "add", outside, "type", "veth", "peer", "name", "clients", "netns", pid()));
        run(List.of("ip", "address", "add", prefix + (4 * index + 1) + "/30", "dev", outside));
        run(List.of("ip", "link", "set", outside, "up"));
        ip("address add " + address + "/30 dev clients");
        ip("link set clients up");
    }

    /** Why namespaces cannot be made here, or null if they can. */
    static String obstacle() throws InterruptedException {
        try {
            Process trial = new ProcessBuilder("unshare", "--net", "ip", "link", "add", "type", "veth")
                    .redirectErrorStream(true).start();
            String said = new String(trial.getInputStream().readAllBytes(), UTF_8);
            return trial.waitFor() == 0 ? null : said.strip();
        } catch (IOException e) {
            return e.getMessage();
        }
    }

    /** Runs a command that must succeed, and returns what it printed. */
    static String run(List<String> words) throws IOException, InterruptedException {
        Process process = new ProcessBuilder(words).redirectErrorStream(true).start();
        String output = new String(process.getInputStream().readAllBytes(), UTF_8);
        assertEquals(0, process.waitFor(), () -> words + " failed:\n" + output);
        return output;
    }

    /** Lays a cable of their own between two hosts. */
    void join(Host other) throws IOException, InterruptedException {
        ip("link add %s type veth peer name %s netns %s".formatted(other.name, name, other.pid()));
        ip("link set %s up".formatted(other.name));
        other.ip("link set %s up".formatted(name));
        ip("route add %s dev %s src %s".formatted(other.address, other.name, address));
        other.ip("route add %s dev %s src %s".formatted(address, name, other.address));
    }

    /** Loses all that this host sends to the other. */
    void cutFrom(Host other) throws IOException, InterruptedException {
        ip("neighbour replace %s lladdr %s dev %s nud permanent".formatted(other.address, NOWHERE, other.name));
    }

    void mend() throws IOException, InterruptedException {
        ip("neighbour flush all nud permanent");
    }

    /** The command line that runs {@code words} on this host. */
    List<String> inside(List<String> words) {
        List<String> all = new ArrayList<>(List.of("nsenter", "--net", "--target", pid()));
        all.addAll(words);
        return all;
    }

    @Override
    public void close() {
        holder.destroyForcibly().onExit().join();
    }

    private void ip(String arguments) throws IOException, InterruptedException {
        run(inside(List.of(("ip " + arguments).split(" "))));
    }

    private String pid() {
        return Long.toString(holder.pid());
    }
}
