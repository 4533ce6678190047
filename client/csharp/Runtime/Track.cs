#nullable enable
using System;
using static Trackd.Native;

namespace Trackd {

/// <summary>
/// A track with its zones, weather, vehicles and ground. Any threads may use it at once. A call that
/// fails throws a TrackdException.
/// </summary>
public sealed unsafe class Track : IDisposable {
  internal readonly TrackHandle Handle;

  Track(TrackHandle handle) => Handle = handle;

  /// <summary>Reads a shipping file. `frame` is "unity", "godot" and so on.</summary>
  public static Track Load(ReadOnlySpan<byte> bytes, string frame = "unity") {
    using var arena = new Arena();
    var options = Sized<NativeTrackOptions>();
    options.Frame = arena.Copy(frame);
    fixed (byte* first = Open(bytes)) {
      Check(trackd_track_load(first, (nuint)bytes.Length, &options, out TrackHandle handle));
      return new Track(handle);
    }
  }

  /// <summary>Follows a server's session. It needs libtrackd_live, and TRACKD_LIVE defined.</summary>
  public static Track Connect(string session, string frame = "unity", string? server = null,
                              string? token = null, bool tls = false, string? caFile = null,
                              double timeoutS = 10) {
    using var arena = new Arena();
    var options = Sized<NativeConnectOptions>();
    options.Session = arena.Copy(session);
    options.Frame = arena.Copy(frame);
    options.Server = arena.Copy(server);
    options.Token = arena.Copy(token);
    options.Tls = Bool(tls);
    options.CaFile = arena.Copy(caFile);
    options.TimeoutS = timeoutS;
    Check(trackd_track_connect(&options, out TrackHandle handle));
    return new Track(handle);
  }

  /// <summary>Its drives go on working.</summary>
  public void Dispose() => Handle.Dispose();

  public static string LibraryVersion => Utf8.Read(trackd_version());

  /// <summary>Changes the frame of the track and of its drives.</summary>
  public void SetFrame(string frame) {
    using var arena = new Arena();
    Check(trackd_track_set_frame(Handle, arena.Copy(frame)));
  }

  public TrackInfo Info {
    get {
      var info = Sized<TrackInfo>();
      Check(trackd_track_get_info(Handle, &info));
      return info;
    }
  }

  public Vehicle[] Vehicles() => ListAll<Vehicle>(
      (items, room, count) => trackd_track_list_vehicles(Handle, (Vehicle*)items, room, count));

  /// <summary>The main path first.</summary>
  public TrackPath[] Paths() => ListAll<TrackPath>(
      (items, room, count) => trackd_track_list_paths(Handle, (TrackPath*)items, room, count));

  public Zone[] Zones() => ListAll<Zone>(
      (items, room, count) => trackd_track_list_zones(Handle, (Zone*)items, room, count));

  public TrackSwitch[] Switches() => ListAll<TrackSwitch>(
      (items, room, count) => trackd_track_list_switches(Handle, (TrackSwitch*)items, room, count));

  /// <summary>A path's cross-sections, in driving order. Path 0 is the main one.</summary>
  public TrackInterface[] Interfaces(ulong pathId = 0) => ListAll<TrackInterface>(
      (items, room, count) =>
          trackd_track_list_interfaces(Handle, pathId, (TrackInterface*)items, room, count));

  /// <summary>A race line as evenly spaced points, with a vehicle's speeds.</summary>
  public LinePoint[] Line(ulong pathId = 0, uint line = 0, string? vehicle = null,
                          double spacingM = 2) {
    using var arena = new Arena();
    return ListAll<LinePoint>((items, room, count) => {
      var options = Sized<NativeLineOptions>();
      (options.PathId, options.Line, options.SpacingM) = (pathId, line, spacingM);
      options.Vehicle = arena.Copy(vehicle);
      return trackd_track_list_line(Handle, &options, (LinePoint*)items, room, count);
    });
  }

  /// <summary>Picks an arm at each fork at random, for Driver.BranchIds.</summary>
  public ulong[] ChooseRoute(ulong seed, bool reversed = false, double? branchChance = null) =>
      ListAll<ulong>((items, room, count) => {
        var options = Sized<NativeRouteOptions>();
        (options.Seed, options.Reversed) = (seed, Bool(reversed));
        options.BranchChance = Optional(branchChance);
        return trackd_track_choose_route(Handle, &options, (ulong*)items, room, count);
      }, sized: false);

  /// <summary>A starting grid, pole position first.</summary>
  public Spot[] Grid(int count, string? vehicle = null, bool reversed = false, uint columns = 2,
                     double? gapM = null, Ground ground = default) {
    using var arena = new Arena();
    var options = Sized<NativeGridOptions>();
    options.Vehicle = arena.Copy(vehicle);
    (options.Reversed, options.Columns, options.GapM) = (Bool(reversed), columns, Optional(gapM));
    options.Ground = ground.ToNative(arena);
    var spots = new Spot[count];
    fixed (Spot* first = spots)
      Check(trackd_track_grid(Handle, &options, SetSize(first), (nuint)count));
    return spots;
  }

  /// <summary>Where to put back a lost car. `hint` is from its last answer on the road.</summary>
  public Spot Respawn(Vec3 position, ulong hint = 0, Driver driver = default, double runUpM = 0,
                      Ground ground = default) {
    using var arena = new Arena();
    NativeDriver whose = driver.ToNative(arena);
    var options = Sized<NativeRespawnOptions>();
    (options.Position, options.Hint, options.RunUpM) = (position, hint, runUpM);
    options.Driver = &whose;
    options.Ground = ground.ToNative(arena);
    var spot = Sized<Spot>();
    Check(trackd_track_respawn(Handle, &options, &spot));
    return spot;
  }

  /// <summary>The spot at a station and offset.</summary>
  public Spot PoseAt(Place place, bool reversed = false, Ground ground = default) {
    using var arena = new Arena();
    var options = Sized<NativePosesOptions>();
    (options.Reversed, options.Ground) = (Bool(reversed), ground.ToNative(arena));
    var spot = Sized<Spot>();
    Check(trackd_track_poses(Handle, &options, &place, &spot, 1));
    return spot;
  }

  // Each change takes effect on every drive's next tick.

  public void SetSwitch(ulong branchId, bool isSet, bool reversed = false) =>
      Check(trackd_track_set_switch(Handle, branchId, Bool(reversed), Bool(isSet)));

  /// <summary>The factor on the grip of every surface. 1 is dry.</summary>
  public void SetWeather(double grip) => Check(trackd_track_set_weather(Handle, grip));

  public void SetPose(Pose3 pose) => Check(trackd_track_set_pose(Handle, &pose));

  /// <summary>Adds a zone if its Id is 0, and else replaces that one. Returns its id.</summary>
  public ulong PutZone(Zone zone) {
    ulong id;
    Check(trackd_track_put_zone(Handle, SetSize(&zone), &id));
    return id;
  }

  public void DeleteZone(ulong id) => Check(trackd_track_delete_zone(Handle, id));

  /// <summary>Stores a vehicle. Each of its numbers that is 0 is taken from `baseName`.</summary>
  public void PutVehicle(Vehicle vehicle, string? baseName = null) {
    using var arena = new Arena();
    Check(trackd_track_put_vehicle(Handle, SetSize(&vehicle), arena.Copy(baseName)));
  }
}

}
