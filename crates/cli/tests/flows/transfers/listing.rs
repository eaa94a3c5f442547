//! `flows list`.

use super::sending;
use crate::{
    fixture::{Manager, Runner, eventually},
    sandbox::Sandbox,
};

#[test]
fn queues_are_folders_and_messages_are_files() {
    let sandbox = Sandbox::new();
    let manager = Manager::start(&sandbox, "QM1");
    manager.mqsc(
        "DEFINE QLOCAL('DEV.Q/A')
         DEFINE QLOCAL(PRIVATE)
         SET AUTHREC PROFILE(DEV.QUEUE.2) OBJTYPE(QUEUE) PRINCIPAL('app') AUTHADD(PUT)
         SET AUTHREC PROFILE(DEV.QUEUE.3) OBJTYPE(QUEUE) PRINCIPAL('app') AUTHADD(GET)",
    );
    let file = sending(&sandbox, &manager) + "split = true\npart_size = 2000\n";
    sandbox.write("outbox/a.csv", [0; 5000]);
    sandbox.write("outbox/b.txt", "b");
    let runner = Runner::start(&sandbox, &file);
    eventually(|| runner.count("send", "files") == 2);

    runner
        .command("list qm DEV.QUEUE.1")
        .prints("        5000  DEV.QUEUE.1\\a.csv\n           1  DEV.QUEUE.1\\b.txt\n");
    runner.command("list qm DEV.QUEUE.1\\b*").prints("           1  DEV.QUEUE.1\\b.txt\n");
    runner.command("list qm DEV.Q-A").prints("");
    assert_eq!(manager.depth("DEV.QUEUE.1"), 4);
    runner.command("list qm DEV.QUEUE.3").expect(1, "2035");
    runner.command("list qm").expect(1, "`quaymaster explain`");

    manager.mqsc(
        "SET AUTHREC PROFILE(DEV.**) OBJTYPE(QUEUE) PRINCIPAL('app') AUTHADD(DSP)
         SET AUTHREC PROFILE(DEV.QUEUE.2) OBJTYPE(QUEUE) PRINCIPAL('app') AUTHADD(DSP)
         SET AUTHREC PROFILE(DEV.QUEUE.3) OBJTYPE(QUEUE) PRINCIPAL('app') AUTHADD(DSP)
         SET AUTHREC PROFILE(PRIVATE) OBJTYPE(QUEUE) PRINCIPAL('app') AUTHADD(DSP)
         SET AUTHREC PROFILE(SYSTEM.ADMIN.COMMAND.QUEUE) OBJTYPE(QUEUE) PRINCIPAL('app') AUTHADD(PUT)
         SET AUTHREC PROFILE(SYSTEM.DEFAULT.MODEL.QUEUE) OBJTYPE(QUEUE) PRINCIPAL('app') AUTHADD(GET,DSP)",
    );
    let queues =
        "put get  DEV.Q-A\nput get  DEV.QUEUE.1\nput -    DEV.QUEUE.2\n-   get  DEV.QUEUE.3\n";
    runner.command("list qm DEV.Q*").prints(queues);
    let all = runner.command("list qm").expect(0, queues).stdout;
    assert!(!all.contains("PRIVATE") && !all.contains("SYSTEM"), "{all}");
}
