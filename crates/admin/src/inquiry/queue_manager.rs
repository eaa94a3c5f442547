//! QMSTATUS.

use mqi::consts::*;

use super::values::{Values, megabytes};
use crate::{Failure, Host, Query, Row};

pub(super) fn status(host: &dyn Host, _: &Query) -> Result<Vec<Row>, Failure> {
    let (name, connections) =
        host.engine(|engine, _| (engine.queue_manager().name.clone(), engine.connection_count()));
    let uniform = host.engine(|engine, _| engine.uniform_cluster().map(str::to_owned));
    let facts = host.facts();
    let percent = |(size, used): (u64, u64)| (used * 100).checked_div(size).unwrap_or(0);
    let primary_bytes = facts.segment_bytes * u64::from(facts.primary_segments);
    let in_use = percent((primary_bytes, facts.active_log_bytes));
    let status = if facts.is_quiescing { MQQMSTA_QUIESCING } else { MQQMSTA_RUNNING };
    let standby = if facts.permits_standby { MQSTDBY_PERMITTED } else { MQSTDBY_NOT_PERMITTED };
    let values = Values::new(host)
        .set(MQCA_Q_MGR_NAME, name.as_str())
        .set(MQIACF_Q_MGR_STATUS_INFO_TYPE, MQIACF_Q_MGR_STATUS_INFO_Q_MGR)
        .set(MQIACF_Q_MGR_STATUS, status)
        .set(
            MQIACF_AUTO_CLUSTER_TYPE,
            if uniform.is_some() { MQAUTOCLUS_TYPE_UNIFORM } else { MQAUTOCLUS_TYPE_NONE },
        )
        .set(MQCACF_UNIFORM_CLUSTER_NAME, uniform.as_deref().unwrap_or_default())
        .set(MQIACF_CHINIT_STATUS, MQSVC_STATUS_RUNNING)
        .set(MQIACF_CMD_SERVER_STATUS, MQSVC_STATUS_RUNNING)
        .set(MQIACF_LDAP_CONNECTION_STATUS, MQLDAPC_INACTIVE)
        .set(MQIACF_PERMIT_STANDBY, standby)
        .amount(MQIACF_CONNECTION_COUNT, connections)
        .moment([MQCACF_Q_MGR_START_DATE, MQCACF_Q_MGR_START_TIME], facts.started)
        .set(MQCACF_HOST_NAME, facts.host_name.as_str())
        .set(MQCA_INSTALLATION_NAME, "Quaymaster")
        .set(MQCA_INSTALLATION_DESC, "")
        .set(MQCA_INSTALLATION_PATH, &*facts.installation.to_string_lossy())
        .set(MQCACF_Q_MGR_DATA_PATH, &*facts.data_dir.to_string_lossy())
        .amount(MQIACF_Q_MGR_FS_SIZE, megabytes(facts.data_disk_bytes.0))
        .amount(MQIACF_Q_MGR_FS_IN_USE, percent(facts.data_disk_bytes))
        .amount(MQIACF_DATA_FS_SIZE, megabytes(facts.data_disk_bytes.0))
        .amount(MQIACF_DATA_FS_IN_USE, percent(facts.data_disk_bytes))
        .set(MQCACF_LOG_PATH, &*facts.log_dir.to_string_lossy())
        .amount(MQIACF_LOG_FS_SIZE, megabytes(facts.log_disk_bytes.0))
        .amount(MQIACF_LOG_FS_IN_USE, percent(facts.log_disk_bytes))
        .set(MQIACF_LOG_TYPE, if facts.is_linear { MQLOGTYPE_LINEAR } else { MQLOGTYPE_CIRCULAR })
        .amount(MQIACF_LOG_EXTENT_SIZE, facts.segment_bytes >> 10)
        .amount(MQIACF_LOG_PRIMARIES, facts.primary_segments)
        .amount(MQIACF_LOG_SECONDARIES, facts.secondary_segments)
        .amount(MQIACF_LOG_IN_USE, in_use)
        .amount(MQIACF_LOG_UTILIZATION, in_use)
        .amount(MQIACF_RESTART_LOG_SIZE, megabytes(facts.active_log_bytes))
        .amount(
            MQIACF_REUSABLE_LOG_SIZE,
            primary_bytes.saturating_sub(facts.active_log_bytes) >> 20,
        )
        // No segment is ever kept for archiving or for media recovery alone.
        .set(MQIACF_ARCHIVE_LOG_SIZE, 0)
        .set(MQIACF_MEDIA_LOG_SIZE, 0)
        .total(MQIACF_CHECKPOINT_COUNT, facts.checkpoints);
    Ok(vec![values.row(&["QMSTATUS"])])
}
