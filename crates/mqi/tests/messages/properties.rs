//! Checking, reading and adding properties.

use mqi::{
    Reason,
    consts::*,
    properties::{self, Publication, Value},
};
use proptest::prelude::*;

use crate::sample::*;

fn get<'a>(message: &'a Message, name: &str) -> Option<Value<'a>> {
    properties::get(&message.descriptor, &message.data, name)
}

fn text(text: &str) -> Option<Value<'_>> {
    Some(Value::Text(text.into()))
}

fn with_folder(message: &Message, folder: &str) -> Message {
    message.after(|descriptor, data| properties::with_folder(descriptor, &data, folder))
}

/// Looks a property up in UTF-8 and in both orders of UTF-16.
#[track_caller]
fn check(folder: &str, name: &str, expected: Option<Value<'_>>) {
    for (encoding, ccsid) in [(BIG, 1208), (BIG, 1200), (LITTLE, 1200)] {
        let message = hello().rfh2_in(819, encoding, ccsid, &[MCD, folder]);
        assert_eq!(get(&message, name), expected, "{folder} in {ccsid}");
    }
}

#[test]
fn values_have_the_type_that_they_declare() {
    for (element, expected) in [
        ("<p>7</p>", text("7")),
        ("<p dt=\"string\" context=\"0\" copy=\"22\"> a\0\t</p>", text(" a\0\t")),
        ("<p/>", text("")),
        ("<p note='a>b' dt = 'i1'>-128</p>", Some(Value::Integer(-128))),
        ("<p dt='i8'> -9223372036854775808 </p>", Some(Value::Integer(i64::MIN))),
        ("<p dt='boolean'>1</p>", Some(Value::Boolean(true))),
        ("<p dt='boolean'>false</p>", Some(Value::Boolean(false))),
        ("<p dt='r4'>1.1</p>", Some(Value::Float(1.1))),
        ("<p dt='r8'>1.0E100</p>", Some(Value::Double(1e100))),
        ("<p dt='R8'>-Infinity</p>", Some(Value::Double(f64::NEG_INFINITY))),
        ("<p dt=\"bin.hex\">00fF</p>", Some(Value::Bytes(vec![0, 255].into()))),
        ("<p dt='i4' xsi:nil='true'></p>", Some(Value::Null)),
        ("<p>&lt;&amp;amp;&gt;&quot;&apos;&#x1f600;&#233;</p>", text("<&amp;>\"'😀é")),
        ("<p>R&D &nbsp; &#xd800; &</p>", text("R&D &nbsp; &#xd800; &")),
        ("<p dt='i4'>seven</p>", None),
        ("<p dt='bin.hex'>abc</p>", None),
        ("<p dt='date'>1</p>", None),
    ] {
        check(&format!("<usr>{element}</usr>"), "p", expected);
    }
    check("<jms><Tms>1757263862162</Tms></jms>", "jms.Tms", Some(Value::Integer(1757263862162)));
}

#[test]
fn a_name_is_a_path_through_folder_and_groups() {
    check(USR, "colour", text("red"));
    check(USR, "usr.colour", text("red"));
    check(USR, "Colour", None);
    check("<usr><ab>1</ab><a>2</a><a>3</a></usr>", "a", text("2"));
    check("<usr><$é_>x</$é_></usr>", "$é_", text("x"));
    check("<usr></usr><late>x</late>", "late", None);
    check(PSC, "psc.Command", None);
    let nested = "<f content=\"properties\"><x><b>0</b></x><a><c>1</c></a><a><b>2</b></a></f>";
    check(nested, "f.a.b", text("2"));
    check(nested, "f.a", None);
    check(nested, "f.b", None);
}

#[test]
fn nesting_has_a_bound() {
    for (depth, expected) in [(64, text("x")), (65, None)] {
        let groups = "<g>".repeat(depth) + &"</g>".repeat(depth);
        check(&format!("<usr>{groups}<p>x</p></usr>"), "p", expected);
    }
}

#[test]
fn properties_are_found_under_other_headers_but_not_a_bridge_header() {
    let inner = hello().rfh2(&[USR]);
    assert_eq!(get(&inner.clone().rfh2(&[PSC]).dead_letter(500, BIG), "colour"), text("red"));
    let bridged = inner.under(("MQIMS", "IIH ", 1), 819, BIG, |writer| writer.zeros(52));
    assert_eq!(get(&bridged, "colour"), None);
}

#[test]
fn a_put_is_checked_for_structure_and_its_properties_counted() {
    let good = || hello().rfh2(&[MCD, PSC, USR]);
    let bad = || good().patched(39, &[200]);
    for (message, expected) in [
        (hello(), Ok(0)),
        (good(), Ok(64)),
        (good().rfh2(&[USR]).dead_letter(819, BIG), Ok(96)),
        (hello().rfh2(&["", "no markup", "<usr><open>"]), Ok(12)),
        (good().with(|descriptor| descriptor.encoding = 0), Ok(64)),
        (good().with(|descriptor| descriptor.ccsid = 1200), Ok(64)),
        (message("MQHRF2", 819, BIG, b"hello"), Err(Reason::HEADER_ERROR)),
        (good().with(|descriptor| descriptor.encoding = LITTLE), Err(Reason::RFH_ERROR)),
        (good().cut(100), Err(Reason::RFH_ERROR)),
        (good().patched(36, &[0xff; 4]), Err(Reason::RFH_ERROR)),
        (hello().rfh2_in(819, BIG, 500, &[]), Err(Reason::RFH_ERROR)),
        (hello().rfh2(&[""; 1025]), Err(Reason::RFH_ERROR)),
        (bad(), Err(Reason::RFH_ERROR)),
        (bad().dead_letter(819, BIG), Ok(0)),
        (bad().with(|descriptor| descriptor.msg_flags = MQMF_SEGMENT), Ok(0)),
        (good().cut(0).with(|descriptor| descriptor.msg_type = MQMT_REPORT), Ok(0)),
    ] {
        assert_eq!(properties::check(&message.descriptor, &message.data), expected, "{message:?}");
    }
}

#[test]
fn a_folder_is_added_or_takes_the_place_of_its_namesakes() {
    let old = "<mqps><Top>forged</Top></mqps>";
    let new_header = |inner: Message| inner.rfh2_in(1208, LITTLE, 1208, &[MQPS]);
    let wide = |folders| hello().rfh2_in(500, LITTLE, 1200, folders);
    for (before, after) in [
        (hello(), new_header(hello())),
        (hello().rfh2(&[MCD]), hello().rfh2(&[MCD, MQPS])),
        (hello().rfh2(&[old, MCD, old]), hello().rfh2(&[MCD, MQPS])),
        (hello().rfh2(&[old]).rfh2(&[MCD]), hello().rfh2(&[MCD, MQPS])),
        (wide(&[old, USR]), wide(&[USR, MQPS])),
        (hello().rfh2(&[""; 1024]), new_header(hello().rfh2(&[""; 1024]))),
    ] {
        assert_eq!(with_folder(&before, MQPS), after);
    }
}

#[test]
fn the_publication_folder_is_spelled_as_jms_needs_it() {
    assert_eq!(Publication { topic: "a/b", ..Publication::default() }.folder(), MQPS);
    assert_eq!(
        Publication { topic: "</Top>&'", retained: true, user_data: "u" }.folder(),
        "<mqps><Top>&lt;/Top&gt;&amp;'</Top><Ret dt='boolean'>1</Ret><Sud>u</Sud></mqps>"
    );
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn any_topic_can_be_read_back_from_any_message(
        message in damaged(chains()),
        topic in "[<>&;#a/'\" \\x00é😀]{0,12}",
        user_data in ".{0,8}",
    ) {
        let folder = Publication { topic: &topic, retained: false, user_data: &user_data }.folder();
        let copy = with_folder(&message, &folder);
        prop_assert_eq!(properties::topic(&copy.descriptor, &copy.data), Some(topic.into()));
        prop_assert_eq!(get(&copy, "mqps.Ret"), None);
    }

    #[test]
    fn properties_never_count_for_more_than_the_data(message in damaged(chains())) {
        let counted = properties::check(&message.descriptor, &message.data);
        prop_assert!(counted.unwrap_or(0) <= message.data.len());
    }

    #[test]
    fn markup_after_a_property_cannot_disturb_it(
        noise in "(<a>|</a>|<b>|</b>|<b/>|<a dt='i4'>|[<>/'\"=&#;. é1]){0,24}",
        path in "[ab.]{0,5}",
    ) {
        let message = hello().rfh2(&[&format!("<usr><p>x</p>{noise}")]);
        let found = get(&message, &format!("usr.{path}"));
        prop_assert!(found.is_none() || noise.contains('<'));
        prop_assert_eq!(get(&message, "p"), text("x"));
    }
}
