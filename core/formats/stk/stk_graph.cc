#include "core/formats/stk/stk_graph.h"

#include "core/base/text.h"
#include "core/formats/base/reading.h"
#include "core/formats/stk/stk.h"

namespace trackd {
namespace {

using NodeIndex = std::uint32_t;

struct GraphNode {
  std::uint32_t quad = 0;
  std::vector<NodeIndex> next;      // Those that no run has yet.
  std::vector<NodeIndex> previous;  // All of them.
  bool in_line = false;             // An edge-line or edge-loop has it.
  bool line_goes_on = false;        // To the next node by number.
  std::string name;
  std::optional<QuadRun::Joint> place;
};

class Graph {
 public:
  Graph(const XmlFile& file, size_t quad_count, size_t max_nodes)
      : file_(file), quad_count_(quad_count), max_nodes_(max_nodes) {}

  absl::StatusOr<std::vector<QuadRun>> Read(std::vector<std::string>& notes) {
    for (const pugi::xml_node& element : file_.root().children())
      RETURN_IF_ERROR(ReadNodes(element));
    // The game gives each quad a node if the file lists none.
    for (std::uint32_t quad = nodes_.empty() ? 0 : quad_count_; quad < quad_count_; ++quad)
      nodes_.push_back({quad});
    for (const pugi::xml_node& element : file_.root().children())
      RETURN_IF_ERROR(ReadEdges(element));
    if (file_.root().first_child().empty())
      return file_.ErrorAt(file_.root(),
                           "the graph has no edges; leave it out to make all quads one loop");
    RETURN_IF_ERROR(AddMissingEdges(notes));
    AddRun(MainNodes());
    for (NodeIndex node = 0; node < nodes_.size(); ++node) {
      const GraphNode& one = nodes_[node];
      if (!one.place && (one.in_line || !one.next.empty() || !one.previous.empty()))
        AddRun(BranchNodes(node));
    }
    JoinRuns();
    RestoreMainPath();
    if (runs_.size() <= kMaxPaths) return std::move(runs_);
    return Error(reason::kLimitExceeded, "the graph has {} branches; the most is {}", runs_.size(),
                 kMaxPaths);
  }

 private:
  absl::Status ReadNodes(const pugi::xml_node& element) {
    const bool list = XmlFile::Is(element, "node-list");
    if (!list && !XmlFile::Is(element, "node")) return absl::OkStatus();
    ASSIGN_OR_RETURN(const std::uint32_t first,
                     file_.Index(element, list ? "from-quad" : "quad", quad_count_));
    ASSIGN_OR_RETURN(const std::uint32_t last,
                     file_.Index(element, list ? "to-quad" : "quad", quad_count_));
    if (last < first) return file_.ErrorAt(element, "to-quad comes before from-quad; swap them");
    if (nodes_.size() + last - first >= max_nodes_)
      return Error(reason::kLimitExceeded, "the graph has over {} nodes, more than a track may",
                   max_nodes_);
    for (std::uint32_t quad = first; quad <= last; ++quad) nodes_.push_back({quad});
    return absl::OkStatus();
  }

  absl::Status ReadEdges(const pugi::xml_node& element) {
    const bool loop = XmlFile::Is(element, "edge-loop");
    const bool line = loop || XmlFile::Is(element, "edge-line");
    if (!line && !XmlFile::Is(element, "edge")) return absl::OkStatus();
    ASSIGN_OR_RETURN(const NodeIndex from, file_.Index(element, "from", nodes_.size()));
    ASSIGN_OR_RETURN(const NodeIndex to, file_.Index(element, "to", nodes_.size()));
    if (line && to < from)
      return file_.ErrorAt(element, "to comes before from; a line of edges runs upwards");
    if (!line || loop) RETURN_IF_ERROR(loop ? AddEdge(to, from) : AddEdge(from, to));
    if (!line) return absl::OkStatus();
    if (loop && !first_loop_) first_loop_ = {from, to};
    if (loop && from == 0) {
      open_ = XmlFile::Attribute(element, kStkOpenKey) == "yes";
      if (XmlFile::Attribute(element, kStkStartKey)) {
        ASSIGN_OR_RETURN(start_, file_.Index(element, kStkStartKey, to + 1));
      }
    }
    nodes_[from].name = ToUtf8(XmlFile::Attribute(element, "name").value_or(""), kMaxNameBytes);
    for (NodeIndex node = from; node <= to; ++node) {
      nodes_[node].in_line = true;
      nodes_[node].line_goes_on = nodes_[node].line_goes_on || node < to;
      if (node < to) RETURN_IF_ERROR(AddEdge(node, node + 1));
    }
    return absl::OkStatus();
  }

  absl::Status AddEdge(NodeIndex from, NodeIndex to) {
    constexpr size_t kMaxArms = 64;
    std::vector<NodeIndex>& next = nodes_[from].next;
    if (++edges_ > 2 * max_nodes_ || next.size() == kMaxArms)
      return Error(reason::kLimitExceeded, "the graph has more edges than a track may, at node {}",
                   from);
    if (std::ranges::count(next, to) > 0) return absl::OkStatus();
    next.push_back(to);
    nodes_[to].previous.push_back(from);
    return absl::OkStatus();
  }

  // The game leads a node that has no successor to the next, and the last to node 0. That is done
  // here for the nodes that can be reached, unless it gives no lap and so no track for the game.
  absl::Status AddMissingEdges(std::vector<std::string>& notes) {
    const auto successor = [&](NodeIndex node) {
      const std::vector<NodeIndex>& next = nodes_[node].next;
      const auto following = static_cast<NodeIndex>((node + 1) % nodes_.size());
      return next.empty() || nodes_[node].line_goes_on ? following : next[0];
    };
    NodeIndex at = successor(0);
    for (size_t steps = 0; at != 0 && steps < nodes_.size(); ++steps) at = successor(at);
    if (at != 0) return absl::OkStatus();

    std::vector<bool> seen(nodes_.size());
    size_t added = 0;
    for (std::vector<NodeIndex> pending = {0}; !pending.empty();) {
      const NodeIndex node = pending.back();
      pending.pop_back();
      if (seen[node]) continue;
      seen[node] = true;
      if (nodes_[node].next.empty()) {
        RETURN_IF_ERROR(AddEdge(node, successor(node)));
        ++added;
      }
      pending.insert(pending.end(), nodes_[node].next.begin(), nodes_[node].next.end());
    }
    if (added > 0) {
      notes.push_back(fmt::format(
          "the graph gives no successor for {} of its nodes; as in the game, each leads to the "
          "next, and the last to node 0",
          added));
    }
    return absl::OkStatus();
  }

  // Takes back what an export did to the main path for the game's sake.
  void RestoreMainPath() {
    std::vector<std::uint32_t>& quads = runs_[0].quads;
    if (open_) runs_[0].closed = false;
    if (!runs_[0].closed || start_ >= quads.size()) return;
    std::rotate(quads.begin(), quads.begin() + start_, quads.end());
    for (QuadRun& run : runs_) {
      for (std::optional<QuadRun::Joint>* joint : {&run.from, &run.rejoin}) {
        if (*joint && (*joint)->run == 0)
          (*joint)->index = ((*joint)->index + quads.size() - start_) % quads.size();
      }
    }
  }

  // From node 0: the first loop if it starts there, or else wherever the first edges lead round to
  // it again. Failing both, the track is open, and ends with its first line of edges.
  std::vector<NodeIndex> MainNodes() const {
    std::vector<NodeIndex> chain;
    if (first_loop_ && first_loop_->first == 0) {
      for (NodeIndex node = 0; node <= first_loop_->second; ++node) chain.push_back(node);
      return chain;
    }
    std::vector<bool> seen(nodes_.size());
    NodeIndex node = 0;
    for (; !seen[node]; node = nodes_[node].line_goes_on ? node + 1 : nodes_[node].next[0]) {
      seen[node] = true;
      chain.push_back(node);
      if (nodes_[node].next.empty()) break;
    }
    const bool round = std::ranges::count(nodes_[chain.back()].next, 0U) > 0;
    return round || !nodes_[0].in_line ? chain : BranchNodes(0);
  }

  std::vector<NodeIndex> BranchNodes(NodeIndex first) const {
    std::vector<NodeIndex> chain = {first};
    for (;;) {
      const GraphNode& last = nodes_[chain.back()];
      if (last.next.empty() || (last.in_line && !last.line_goes_on)) return chain;
      const NodeIndex next = last.line_goes_on ? chain.back() + 1 : last.next[0];
      const bool plain = !nodes_[next].in_line && nodes_[next].previous.size() == 1;
      if (nodes_[next].place || next == first || (!last.line_goes_on && !plain)) return chain;
      chain.push_back(next);
    }
  }

  void AddRun(const std::vector<NodeIndex>& chain) {
    QuadRun& run = runs_.emplace_back(QuadRun{.name = nodes_[chain[0]].name});
    for (size_t i = 0; i < chain.size(); ++i) {
      GraphNode& node = nodes_[chain[i]];
      node.place = {runs_.size() - 1, i};
      run.quads.push_back(node.quad);
      const bool last = i + 1 == chain.size();
      const bool had = std::erase(node.next, chain[last ? 0 : i + 1]) > 0;
      run.closed = last && had;
    }
  }

  // Each edge that is left is a junction of an open branch if it can be, and else a branch itself.
  void JoinRuns() {
    for (const GraphNode& node : nodes_) {
      for (const NodeIndex next : node.next) {
        const QuadRun::Joint from = node.place.value_or(QuadRun::Joint{});
        const QuadRun::Joint to = nodes_[next].place.value_or(QuadRun::Joint{});
        const auto is_branch = [&](size_t run) {
          return run > 0 && !runs_[run].closed && from.run != to.run;
        };
        const bool leaves = is_branch(to.run) && to.index == 0 && !runs_[to.run].from;
        const bool rejoins = is_branch(from.run) &&
                             from.index + 1 == runs_[from.run].quads.size() &&
                             !runs_[from.run].rejoin;
        if (rejoins) runs_[from.run].rejoin = to;
        if (leaves && !rejoins) runs_[to.run].from = from;
        if (!leaves && !rejoins) runs_.push_back({.from = from, .rejoin = to});
      }
    }
  }

  const XmlFile& file_;
  size_t quad_count_;
  size_t max_nodes_;
  size_t edges_ = 0;
  std::optional<std::pair<NodeIndex, NodeIndex>> first_loop_;
  bool open_ = false;
  NodeIndex start_ = 0;
  std::vector<GraphNode> nodes_;
  std::vector<QuadRun> runs_;
};

}  // namespace

absl::StatusOr<std::vector<QuadRun>> ReadQuadRuns(const XmlFile& graph, size_t quad_count,
                                                  size_t max_nodes,
                                                  std::vector<std::string>& notes) {
  return Graph(graph, quad_count, max_nodes).Read(notes);
}

}  // namespace trackd
