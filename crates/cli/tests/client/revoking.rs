//! The responder and the list that a queue manager's certificate names.

use std::{
    fs,
    io::{self, BufRead, BufReader, Write},
    net::{Shutdown, TcpListener},
    process::Command,
    thread,
};

use mqi::Reason;

use crate::{
    sandbox::Ran,
    securing::secured,
    server::{Server, fails},
};

/// Answers each request with the file that its path names.
fn serve_files(server: &Server) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let (url, folder) =
        (format!("http://{}", listener.local_addr().unwrap()), server.sandbox.path(""));
    thread::spawn(move || {
        for mut socket in listener.incoming().flatten() {
            let mut line = String::new();
            BufReader::new(&socket).read_line(&mut line).unwrap();
            let body = fs::read(folder.join(&line.split(' ').nth(1).unwrap()[1..])).unwrap();
            socket.write_all(&[b"HTTP/1.0 200 OK\r\n\r\n", &body[..]].concat()).unwrap();
            _ = socket.shutdown(Shutdown::Write);
            _ = io::copy(&mut socket, &mut io::sink());
        }
    });
    url
}

#[test]
fn a_certificates_own_responder_and_list_are_asked_as_the_settings_say() {
    let server = secured();
    let (sandbox, url) = (&server.sandbox, serve_files(&server));
    let openssl = |arguments: &str| {
        let mut command = Command::new("openssl");
        Ran::of(command.current_dir(sandbox.path("")).args(arguments.split(' '))).expect(0, "");
    };
    sandbox.write("index", "");
    sandbox.write("ca.cnf", "[ca]\ndefault_ca=own\n[own]\ndatabase=index\ndefault_md=sha256\n");
    openssl("pkey -in tls/server.pem -out own.key");
    let ca = "ca -config ca.cnf -cert tls/ca.crt -keyfile tls/ca.key";
    for (name, record) in [("good", "-valid"), ("revoked", "-revoke")] {
        openssl(&format!(
            "req -x509 -config ca.cnf -CA tls/ca.crt -CAkey tls/ca.key -key tls/server.pem -days 1 \
             -subj /CN={name} -addext authorityInfoAccess=OCSP;URI:{url}/{name}.ocsp \
             -addext crlDistributionPoints=URI:{url}/{name}.crl -out {name}.crt"
        ));
        openssl(&format!("{ca} {record} {name}.crt"));
        openssl(&format!("{ca} -gencrl -crldays 1 -out list.pem"));
        openssl(&format!("crl -in list.pem -outform DER -out {name}.crl"));
        openssl(&format!(
            "ocsp -index index -CA tls/ca.crt -rsigner tls/ca.crt -rkey tls/ca.key -issuer \
             tls/ca.crt -cert {name}.crt -no_nonce -noverify -nmin 10 -respout {name}.ocsp"
        ));
        let parts = ["own.key", &format!("{name}.crt"), "tls/ca.crt"];
        sandbox.write(&format!("{name}.pem"), parts.map(|part| sandbox.read(part)).concat());
        let store = sandbox.path(format!("{name}.pem"));
        server.mqsc(&format!(
            "ALTER QMGR SSLKEYR('{}')\nREFRESH SECURITY TYPE(SSL)",
            store.display()
        ));

        let settings = server.settings().key_store(sandbox.path("tls/app.pem"));
        let by_ocsp = settings.peer_name(format!("CN={name}")).sharing_conversations(1);
        let unchecked = by_ocsp.clone().ocsp_extensions(false);
        unchecked.connect_blocking().unwrap();
        for (settings, witness) in [(unchecked.cdp_extensions(true), "CRL"), (by_ocsp, "OCSP")] {
            match settings.connect_blocking() {
                outcome if name == "good" => _ = outcome.unwrap(),
                outcome => _ = fails(outcome, Reason::SSL_CERTIFICATE_REVOKED, witness),
            }
        }
    }
}
