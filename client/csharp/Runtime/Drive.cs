#nullable enable
using System;
using static Trackd.Native;

namespace Trackd {

/// <summary>
/// Cars on a track, with all that is remembered about them from tick to tick. No method but
/// SectorTimes() makes garbage, unless it throws. Threads that share a drive take turns.
/// </summary>
public sealed unsafe class Drive : IDisposable {
  readonly DriveHandle handle;
  readonly object turn = new object();
  readonly Arena driverMemory = new Arena();
  readonly Arena kindMemory = new Arena();
  readonly Arena callMemory = new Arena();
  NativeDrivers drivers;
  NativeBodyKinds kinds;

  /// <summary>`threads` counts the caller's, so the default starts none.</summary>
  public Drive(Track track, uint threads = 1) {
    var options = Sized<NativeDriveOptions>();
    options.Threads = threads;
    Check(trackd_drive_create(track.Handle, &options, out handle));
  }

  public void Dispose() {
    lock (turn) {
      handle.Dispose();
      driverMemory.Dispose();
      kindMemory.Dispose();
      callMemory.Dispose();
    }
  }

  /// <summary>Those that Batch.DriverIndexes refers to. At first there is one default.</summary>
  public void SetDrivers(ReadOnlySpan<Driver> given) {
    lock (turn) {
      drivers = default;
      Begin(driverMemory);
      NativeDriver* list = driverMemory.Take<NativeDriver>(given.Length);
      for (int i = 0; i < given.Length; ++i) list[i] = Open(given)[i].ToNative(driverMemory);
      drivers = new NativeDrivers { Data = list, Count = (nuint)given.Length };
    }
  }

  /// <summary>Those that Batch.KindIndexes refers to. At first there is one careful kind.</summary>
  public void SetBodyKinds(ReadOnlySpan<BodyKind> given) {
    lock (turn) {
      kinds = default;
      Begin(kindMemory);
      NativeBodyKind* list = kindMemory.Take<NativeBodyKind>(given.Length);
      for (int i = 0; i < given.Length; ++i) list[i] = Open(given)[i].ToNative(kindMemory);
      kinds = new NativeBodyKinds { Data = list, Count = (nuint)given.Length };
    }
  }

  /// <summary>
  /// Answers a batch of cars, and moves none of them. Returns how many have an error of their own.
  /// The controls of such a car stop it, and the others are answered.
  /// </summary>
  public int Tick(in Batch batch, in Answers answers) {
    var input = Sized<NativeBatch>();
    input.TimeS = batch.TimeS;
    input.Outputs = (uint)batch.Outputs;
    input.NoLearning = Bool(batch.NoLearning);
    input.StraightWithinRad = Optional(batch.StraightWithinRad);
    (input.Preview.LengthM, input.Preview.Count) = (batch.PreviewLengthM, batch.PreviewCount);
    var output = Sized<NativeAnswers>();
    lock (turn) {
      Begin(callMemory);
      input.Drivers = drivers;
      if (!batch.SpeedsMps.IsEmpty) input.Bodies.Kinds = kinds;
      input.PitCalls.Data = SetSize(callMemory.Copy(batch.PitCalls));
      input.PitCalls.Count = (nuint)batch.PitCalls.Length;
      input.States = Lend(batch.States);
      output.States.Data = callMemory.Take<NativeBytes>(answers.States.Length);
      output.States.Count = (nuint)answers.States.Length;
      fixed (Vehicle* learned = answers.Learned)
      fixed (CarError* errors = answers.Errors) {
        output.Learned.Data = SetSize(learned);
        output.Learned.Count = (nuint)answers.Learned.Length;
        output.Errors.Data = SetSize(errors);
        output.Errors.Count = (nuint)answers.Errors.Length;
        Code code = Native.Tick(handle, batch, answers, ref input, ref output);
        if (code != Code.CarErrors) Check(code);
      }
      if (!answers.States.IsEmpty) Keep(output.States.Data, answers.States.Slice(0, batch.Positions.Length));
    }
    return (int)output.ErrorCount;
  }

  /// <summary>These cars leave the traffic and the race, and start afresh if they come again.</summary>
  public void Forget(ReadOnlySpan<ulong> ids) {
    lock (turn) fixed (ulong* first = Open(ids)) Check(trackd_drive_forget(handle, first, (nuint)ids.Length));
  }

  /// <summary>Makes cars brake to a stop and stand, or lets them go again.</summary>
  public void Hold(ReadOnlySpan<ulong> ids, bool held) {
    lock (turn) fixed (ulong* first = Open(ids)) {
      Check(trackd_drive_hold(handle, first, (nuint)ids.Length, Bool(held)));
    }
  }

  /// <summary>Adds or moves bodies that are no cars, and removes others.</summary>
  public void UpdateBodies(ReadOnlySpan<Body> bodies, ReadOnlySpan<ulong> removeIds = default) {
    lock (turn) {
      Begin(callMemory);
      NativeBody* list = callMemory.Take<NativeBody>(bodies.Length);
      for (int i = 0; i < bodies.Length; ++i) list[i] = Open(bodies)[i].ToNative(callMemory);
      Check(trackd_drive_update_bodies(handle, list, (nuint)bodies.Length, callMemory.Copy(removeIds),
                                       (nuint)removeIds.Length));
    }
  }

  /// <summary>Fills in as many as fit, the leader first. Returns how many there are in all.</summary>
  public int Standings(Span<Standing> standings) {
    nuint count;
    lock (turn) fixed (Standing* first = standings) {
      Check(trackd_drive_list_standings(handle, SetSize(first), (nuint)standings.Length, &count));
    }
    return (int)count;
  }

  public SectorTime[] SectorTimes(ulong carId) {
    lock (turn) {
      return ListAll<SectorTime>((items, room, count) => trackd_drive_list_sector_times(
          handle, carId, (SectorTime*)items, room, count), sized: false);
    }
  }

  /// <summary>
  /// Saves all that the drive remembers into `buffer`, which is replaced if it is too small, and
  /// returns the part that was written.
  /// </summary>
  public ReadOnlySpan<byte> Save(ref byte[]? buffer) {
    lock (turn) {
      while (true) {
        buffer ??= Array.Empty<byte>();
        nuint size = 0;
        Code code;
        fixed (byte* first = buffer) code = trackd_drive_save(handle, first, (nuint)buffer.Length, &size);
        if (size <= (nuint)buffer.Length) {
          Check(code);
          return buffer.AsSpan(0, (int)size);
        }
        buffer = new byte[size + size / 4];
      }
    }
  }

  /// <summary>Puts back what Save() gave. The same batches then give the same bits again.</summary>
  public void Restore(ReadOnlySpan<byte> bytes) {
    lock (turn) fixed (byte* first = Open(bytes)) Check(trackd_drive_restore(handle, first, (nuint)bytes.Length));
  }

  NativeStates Lend(ReadOnlySpan<byte[]> states) {
    NativeBytes* list = callMemory.Take<NativeBytes>(states.Length);
    for (int i = 0; i < states.Length; ++i) {
      ReadOnlySpan<byte> state = Open(states)[i];
      list[i] = new NativeBytes { Data = callMemory.Copy(state), Count = (nuint)state.Length };
    }
    return new NativeStates { Data = list, Count = (nuint)states.Length };
  }

  static void Keep(NativeBytes* answered, Span<byte[]> states) {
    for (int i = 0; i < states.Length; ++i) {
      int size = (int)answered[i].Count;
      if (states[i]?.Length != size) states[i] = new byte[size];
      new Span<byte>(answered[i].Data, size).CopyTo(states[i]);
    }
  }

  void Begin(Arena arena) {
    if (handle.IsClosed) throw new ObjectDisposedException(nameof(Drive));
    arena.Clear();
  }
}

}
