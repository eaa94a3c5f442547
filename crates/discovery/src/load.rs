//! Makes a configuration from the environment.

use crate::{Address, Channel, Configuration, Environment, Error};

pub(crate) fn load(environment: &Environment) -> Result<Configuration, Error> {
    let server = |text: &str| {
        let (rest, names) = text.rsplit_once('/')?;
        let name = rest.rsplit_once('/')?.0.to_owned();
        Some(Channel { name, addresses: Address::list(names).ok()?, ..Channel::default() })
    };
    let _ = (&environment.directory, &environment.system_data);
    Ok(Configuration {
        server: environment.get("MQSERVER").and_then(server),
        host_name: environment.host_name.clone(),
        ..Configuration::default()
    })
}
