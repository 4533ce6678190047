// Who drives the cars, what they are as bodies, and what they stand on. The default of each field is
// the API's, which docs/api-reference.md gives under the same name.
#nullable enable
using System;

namespace Trackd {

public unsafe struct Driver {
  public string? Vehicle;
  public uint Line;
  public ReadOnlyMemory<ulong> BranchIds;
  public bool Reversed;
  public double? Skill;

  public double? Aggression;
  public double? Consistency;
  public double MistakesPerLap;
  public ulong Seed;
  public double TargetLapS;
  public AdaptivePace? Adapts;

  internal readonly NativeDriver ToNative(Arena arena) {
    // To the library, 0 would mean the vehicle's own.
    if (Skill == 0) throw new ArgumentException("Skill is 0; it must be from 0.01 to 1");
    NativeDriver driver = Native.Sized<NativeDriver>();
    driver.Vehicle = arena.Copy(Vehicle);
    driver.Line = Line;
    driver.Route.BranchIds.Data = arena.Copy(BranchIds.Span);
    driver.Route.BranchIds.Count = (nuint)BranchIds.Length;
    driver.Route.Reversed = Native.Bool(Reversed);
    driver.Skill = Skill ?? 0;
    driver.Style = new NativeDriverStyle {
      Aggression = Native.Optional(Aggression),
      Consistency = Native.Optional(Consistency),
      MistakesPerLap = MistakesPerLap,
      Seed = Seed,
      TargetLapS = TargetLapS,
    };
    if (Adapts is AdaptivePace adapts) {
      driver.Style.Adapts = new NativeAdaptivePace {
        Enabled = 1,
        CarId = adapts.CarId,
        LeadS = adapts.LeadS,
        LeastPace = adapts.LeastPace ?? 0,
        MostPace = adapts.MostPace ?? 0,
      };
    }
    return driver;
  }
}

/// <summary>Makes a driver's pace follow another car's, such as a player's.</summary>
public struct AdaptivePace {
  public ulong CarId;
  public double LeadS;
  public double? LeastPace;
  public double? MostPace;
}

/// <summary>What some of a drive's cars are as bodies.</summary>
public unsafe struct BodyKind {
  public BodyBehaviour Behaviour;
  public uint Layer;
  public ReadOnlyMemory<BodyCollider> Colliders;
  public bool Passes;
  public bool WaitsForRoom;
  public ReadOnlyMemory<uint> PassingLines;
  public double? ReactionS;
  public uint Trailers;
  public double? TrailerGapM;

  internal readonly NativeBodyKind ToNative(Arena arena) {
    NativeBodyKind kind = Native.Sized<NativeBodyKind>();
    kind.Behaviour = Behaviour;
    kind.Layer = Layer;
    kind.Colliders.Data = Native.SetSize(arena.Copy(Colliders.Span));
    kind.Colliders.Count = (nuint)Colliders.Length;
    kind.Passes = Native.Bool(Passes);
    kind.WaitsForRoom = Native.Bool(WaitsForRoom);
    kind.PassingLines.Data = arena.Copy(PassingLines.Span);
    kind.PassingLines.Count = (nuint)PassingLines.Length;
    kind.ReactionS = Native.Optional(ReactionS);
    kind.Trailers = Trailers;
    kind.TrailerGapM = Native.Optional(TrailerGapM);
    return kind;
  }
}

/// <summary>A body that is no car of the batch.</summary>
public unsafe struct Body {
  public ulong Id;
  public uint Layer;
  public Pose3 Pose;
  public ReadOnlyMemory<BodyCollider> Colliders;
  public bool Obstacle;
  public Vec3 VelocityMps;

  internal readonly NativeBody ToNative(Arena arena) {
    NativeBody body = Native.Sized<NativeBody>();
    body.Id = Id;
    body.Layer = Layer;
    body.Pose = Pose;
    body.Colliders.Data = Native.SetSize(arena.Copy(Colliders.Span));
    body.Colliders.Count = (nuint)Colliders.Length;
    body.Obstacle = Native.Bool(Obstacle);
    body.VelocityMps = VelocityMps;
    return body;
  }
}

/// <summary>What a vehicle may stand on.</summary>
public unsafe struct Ground {
  /// <summary>Names with commas between them.</summary>
  public string? Layers;

  public double? ToleranceM;
  public bool IgnoreMeshes;

  internal readonly NativeGround ToNative(Arena arena) => new NativeGround {
    Layers = arena.Copy(Layers),
    ToleranceM = ToleranceM ?? 0,
    IgnoreMeshes = Native.Bool(IgnoreMeshes),
  };
}

}
