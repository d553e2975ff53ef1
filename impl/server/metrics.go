package server

import (
	"crypto/sha256"
	"encoding/binary"
	"net/http"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/tidemark-project/tidemark/impl/db"
)

func metricsHandler(d *db.DB) http.Handler {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}),
		prometheus.CollectorFunc(func(out chan<- prometheus.Metric) {
			status := d.BriefStatus()
			scrape(out).node(&status)
			for _, shard := range status.Shards {
				scrape(out).shard(&shard)
			}
		}))
	return promhttp.HandlerFor(registry, promhttp.HandlerOpts{})
}

// scrape turns one Status into samples, so that they all show one moment.
type scrape chan<- prometheus.Metric

func (s scrape) sample(kind prometheus.ValueType, name, help string, value float64, labels []string) {
	var names, values []string
	for i := 0; i < len(labels); i += 2 {
		names, values = append(names, labels[i]), append(values, labels[i+1])
	}
	s <- prometheus.MustNewConstMetric(prometheus.NewDesc(prefix+name, help, names, nil), kind, value, values...)
}

// counter and gauge take labels as pairs of a name and a value.
func (s scrape) counter(name, help string, value uint64, labels ...string) {
	s.sample(prometheus.CounterValue, name+"_total", help, float64(value), labels)
}

func (s scrape) gauge(name, help string, value float64, labels ...string) {
	s.sample(prometheus.GaugeValue, name, help, value, labels)
}

// hashValue is the first 52 bits of a hash, which a float holds exactly.
func hashValue(hash [sha256.Size]byte) float64 {
	return float64(binary.BigEndian.Uint64(hash[:]) >> 12)
}

func oneIf(set bool) float64 {
	if set {
		return 1
	}
	return 0
}

func (s scrape) shard(shard *db.ShardStatus) {
	const instance = "instance"
	id, c := shard.ID.String(), &shard.Counters
	s.gauge("oplog_instance_frontier_hash", "Hash of the applied frontier. Equal on all members means converged.", hashValue(shard.FrontierHash), instance, id)
	s.gauge("oplog_instance_frontier_holes", "Origins whose next operation is held.", float64(len(shard.Holes)), instance, id)
	s.gauge("oplog_instance_frontier_origins", "Origins in the frontier.", float64(shard.Origins), instance, id)
	s.gauge("oplog_instance_retained_events", "Operations in the tree.", float64(shard.Retained), instance, id)
	s.gauge("oplog_instance_repairing", "1 while a re-bootstrap is scheduled or under way.", oneIf(repairStage(shard) != ""), instance, id)
	s.counter("oplog_doored_events", "New operations admitted at or below the watermark.", c.Doored, instance, id)
	s.counter("oplog_events_held", "Operations that could not fold on arrival.", c.Held, instance, id)
	s.counter("oplog_events_truncated", "Operations removed from the tree.", c.Truncated, instance, id)
	s.counter("oplog_compaction_holds", "Compaction cycles cut short by an operation that is not folded.", c.CompactionHolds, instance, id)
	s.counter("oplog_complete_rounds", "Sync rounds that reached a verdict.", c.CompleteRounds, instance, id)
	s.counter("oplog_capped_rounds", "Sync rounds paused by the page budget or a timeout.", c.CappedRounds, instance, id)
	s.counter("oplog_pages_pulled", "Pages received from members.", c.PagesPulled, instance, id)
	s.counter("oplog_installs", "Snapshots installed or merged.", c.Installs, instance, id)
	s.counter("oplog_mst_rebuilt", "Trees rebuilt after losing pages. It should stay zero.", c.Rebuilds, instance, id)
	s.counter("oplog_cells_repaired", "Repairs of damaged cells. It should stay zero.", c.Repairs, instance, id)
	for trigger, count := range c.Rebootstraps {
		s.counter("oplog_rebootstraps_scheduled", "Re-bootstraps scheduled.", count, instance, id, "reason", db.RebootstrapReason(trigger).String())
	}
	for refusal, count := range c.Refusals {
		s.counter("oplog_installs_refused", "Snapshots that could not replace the local state.", count, instance, id, "reason", db.RefusalReason(refusal).String())
	}
	for layer, count := range c.SweepAborts {
		s.counter("mst_gc_aborted", "Sweeps stopped by a lost page.", count, instance, id, "layer", db.SweepLayer(layer).String())
	}
	for _, p := range shard.Peers {
		s.counter("oplog_frontier_gap_verdicts", "Complete rounds that left the peer ahead.", p.GapVerdicts, instance, id, "peer", p.Name)
	}
}

func (s scrape) node(status *db.Status) {
	s.gauge("frontier_hash", "Hash of all the shards' frontiers and contents.", hashValue(status.FrontierHash))
	for _, p := range peers(status) {
		s.gauge("peer_connected", "1 while there is a connection to the member.", oneIf(p.Connected), "peer", p.Name)
		s.gauge("peer_unconfirmed_events", "Retained operations that the member has not confirmed.", float64(p.Unconfirmed), "peer", p.Name)
		s.gauge("peer_silent_seconds", "Time since the member last reported.", p.SilentSeconds, "peer", p.Name)
	}
	raised := map[string]float64{}
	for _, alarm := range status.Alarms {
		raised[alarm.Name]++
	}
	for _, name := range db.Alarms() {
		s.gauge("alarms", "Alarms that are raised.", raised[name], "alarm", prefix+name)
	}
	t := &status.Traffic
	s.counter("writes", "Writes issued at this node.", t.Writes)
	s.counter("log_bytes", "Bytes of records in the write-ahead log.", t.LogBytes)
	s.counter("log_syncs", "Group commits.", t.LogSyncs)
	s.counter("checkpoint_bytes", "Bytes of rows in checkpoints.", t.CheckpointBytes)
	s.counter("checkpoints", "Checkpoints stored.", t.Checkpoints)
	s.counter("sent_bytes", "Bytes of messages to members.", t.SentBytes)
	s.counter("received_bytes", "Bytes of messages from members.", t.ReceivedBytes)
	s.counter("dropped_messages", "Messages for a member that was away or too slow.", t.DroppedMessages)
	s.counter("storage_failures", "Times that the storage has failed.", t.StorageFailures)
	s.counter("damage_found", "Times that stored bytes were not as they had been written.", t.DamageFound)
}
