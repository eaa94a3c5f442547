//! Connection names and local addresses.

use std::net::IpAddr;

use discovery::{Address, LocalAddress};
use proptest::prelude::*;

use crate::site::seeded;

#[test]
fn a_host_has_nine_spellings() {
    for (host, with_colon) in
        [("192.0.2.1", "192.0.2.1"), ("2001:db8::148:248", "[2001:db8::148:248]"), ("mq-1", "mq-1")]
    {
        let at = |port| Ok(Address { host: host.to_owned(), port });
        assert_eq!(format!("{with_colon}:1500").parse(), at(1500));
        assert_eq!(format!("{host}(1500)").parse(), at(1500));
        assert_eq!(host.parse(), at(1414));
    }
}

#[test]
fn a_list_may_mix_them_and_have_blanks() {
    let list = Address::list_with_port(" a (1) , [::1](2),[::1],fe80::1%eth0,b:3,", 9).unwrap();
    let shown: Vec<_> = list.iter().map(Address::to_string).collect();
    assert_eq!(shown, ["a(1)", "::1(2)", "::1(9)", "fe80::1%eth0(9)", "b(3)"]);
}

#[test]
fn a_faulty_address_says_what_is_wrong() {
    for (text, cause) in [
        ("", "host(port)"),
        ("a(1414", "close the parenthesis"),
        ("a(0)", "1 to 65535"),
        ("a:65536", "1 to 65535"),
        ("(1414)", "a name or an IP address"),
        ("a b", "a name or an IP address"),
        ("a:1(2)", "a name or an IP address"),
        ("[::1", "a name or an IP address"),
        (&"a,".repeat(257), "256 addresses"),
    ] {
        let error = Address::list(text).unwrap_err().to_string();
        assert!(error.contains(cause), "{text}: {error}");
    }
}

#[test]
fn a_local_address_has_a_host_or_ports_or_both() {
    let list = LocalAddress::list("192.0.2.1, ::1(1),(1),(1,10),a(1, 10)").unwrap();
    let shown: Vec<_> = list.iter().map(LocalAddress::to_string).collect();
    assert_eq!(shown, ["192.0.2.1", "::1(1)", "(1)", "(1,10)", "a(1,10)"]);
    assert_eq!(list[3], LocalAddress { host: None, ports: Some(1..=10) });
    assert!(LocalAddress::list("(10,1)").unwrap_err().to_string().contains("lower port first"));
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn any_ip_address_is_read(ip: IpAddr, port in 1_u16..) {
        let address = Ok(Address { host: ip.to_string(), port });
        prop_assert_eq!(&format!("{ip}({port})").parse(), &address);
        prop_assert_eq!(&std::net::SocketAddr::new(ip, port).to_string().parse(), &address);
    }

    #[test]
    fn what_is_read_is_shown_as_the_same(text in r"[a1:.,()\[\] %é]{0,10}") {
        for address in Address::list(&text).unwrap_or_default() {
            prop_assert_eq!(address.to_string().parse(), Ok(address));
        }
        for address in LocalAddress::list(&text).unwrap_or_default() {
            prop_assert_eq!(address.to_string().parse(), Ok(address));
        }
    }
}
