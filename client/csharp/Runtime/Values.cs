// What the generated structs lack for everyday use.
using System;

namespace Trackd {

public partial struct Vec3 {
  public Vec3(double x, double y, double z) => (X, Y, Z) = (x, y, z);

  public double Length => Math.Sqrt(X * X + Y * Y + Z * Z);

  public static Vec3 operator +(Vec3 a, Vec3 b) => new Vec3(a.X + b.X, a.Y + b.Y, a.Z + b.Z);
  public static Vec3 operator -(Vec3 a, Vec3 b) => new Vec3(a.X - b.X, a.Y - b.Y, a.Z - b.Z);
  public static Vec3 operator *(Vec3 a, double k) => new Vec3(a.X * k, a.Y * k, a.Z * k);

  public override string ToString() => FormattableString.Invariant($"({X}, {Y}, {Z})");
}

public partial struct Quat {
  public Quat(double x, double y, double z, double w) => (X, Y, Z, W) = (x, y, z, w);
}

/// <summary>
/// Where the cars are. Each column is empty, or has a value for each car, and Positions sets their
/// number. With SpeedsMps the cars are bodies, which see each other. They then need Forwards, and Ids
/// from 1.
/// </summary>
public ref partial struct Batch {
  /// <summary>By the game's clock.</summary>
  public double TimeS;

  /// <summary>Groups to work out, besides those that Answers has columns of.</summary>
  public Outputs Outputs;

  public bool NoLearning;
  public double? StraightWithinRad;
  public double PreviewLengthM;
  public uint PreviewCount;
  public ReadOnlySpan<PitCall> PitCalls;

  /// <summary>From earlier answers. They replace what the drive has kept.</summary>
  public ReadOnlySpan<byte[]> States;
}

/// <summary>Where the answers go. Give the columns that you want, and leave the others empty.</summary>
public ref partial struct Answers {
  public Span<Vehicle> Learned;

  /// <summary>Each array is filled if it has the right length, and else replaced.</summary>
  public Span<byte[]> States;

  /// <summary>Gets the errors of single cars, as many as fit.</summary>
  public Span<CarError> Errors;
}

}
