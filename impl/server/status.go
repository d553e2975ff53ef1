package server

import (
	"encoding/hex"
	"fmt"
	"math"
	"net/http"
	"slices"

	"github.com/tidemark-project/tidemark/impl/db"
	"github.com/tidemark-project/tidemark/impl/platform/httpapi"
	"github.com/tidemark-project/tidemark/impl/server/api"
)

// prefix begins the name of every metric and alarm.
const prefix = "tidemark_"

func (s *server) getStatus(w http.ResponseWriter, _ *http.Request) error {
	status := s.db.Status()
	answer := api.Status{
		Name: status.Name, FrontierHash: hex.EncodeToString(status.FrontierHash[:]),
		Members: slices.Sorted(slices.Values(append([]string{status.Name}, status.Members...))),
		Peers:   peers(&status), Alarms: []api.Alarm{}, Undelivered: status.Undelivered,
	}
	for _, alarm := range status.Alarms {
		answer.Alarms = append(answer.Alarms, api.Alarm{Name: prefix + alarm.Name, Instance: alarm.Shard, Detail: alarm.Detail})
	}
	for _, shard := range status.Shards {
		frontier := map[string]uint64{}
		for _, dot := range shard.Frontier {
			frontier[dot.Origin.String()] = dot.Seq
		}
		answer.Shards = append(answer.Shards, api.Shard{
			Instance: shard.ID.String(), FrontierHash: hex.EncodeToString(shard.FrontierHash[:]), Frontier: frontier,
			ContentHash: fmt.Sprintf("%016x", shard.Contents),
			Retained:    shard.Retained, Holes: len(shard.Holes), Repair: repairStage(&shard), Installs: shard.Counters.Installs,
		})
	}
	return httpapi.WriteJSON(w, http.StatusOK, answer)
}

// repairStage returns the Repair of an api.Shard.
func repairStage(shard *db.ShardStatus) string {
	switch {
	case shard.CellsLost:
		return "damaged"
	case !shard.Open:
		return "refolding"
	case shard.Installing:
		return "installing"
	case slices.ContainsFunc(shard.Peers, func(p db.PeerStatus) bool { return p.Owed }):
		return "scheduled"
	}
	return ""
}

// peers sums up the shards' views of each member.
func peers(status *db.Status) []api.Peer {
	all := []api.Peer{}
	for _, name := range status.Members {
		peer := api.Peer{
			Name: name, Address: status.Addresses[name], Connected: slices.Contains(status.Connected, name),
			SilentSeconds: math.MaxFloat64,
		}
		for _, shard := range status.Shards {
			for _, p := range shard.Peers {
				if p.Name == name {
					peer.Unconfirmed += p.Unconfirmed
					peer.GapVerdicts += p.GapVerdicts
					peer.SilentSeconds = min(peer.SilentSeconds, float64(p.Silent.Milliseconds())/1000)
				}
			}
		}
		all = append(all, peer)
	}
	return all
}
